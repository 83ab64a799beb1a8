/** The least whole number from 1 to `most` for which `holds`, which must hold from there on. A good guess saves tries. */
export function firstThat(most: number, holds: (tried: number) => boolean, guess?: number): number | null {
  let [low, high] = [0, most + 1];
  for (let [tried, step] = [guess ?? 0, 1]; high - low > 1; step *= 2) {
    if (tried <= low || tried >= high) [tried, step] = [(low + high) >> 1, most];
    if (holds(tried)) [high, tried] = [tried, tried - step];
    else [low, tried] = [tried, tried + step];
  }
  return high > most ? null : high;
}

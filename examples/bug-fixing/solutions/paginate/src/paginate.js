export function pageCount(items, size) {
  return Math.ceil(items / size);
}

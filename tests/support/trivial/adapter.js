// A host that costs next to nothing, for the queue's tests and its benchmark.
import { tiny } from "../../../examples/own-host/adapter.js";

export const trivial = {
  ...tiny,
  name: "trivial",
  title: "Trivial Agent",
  program: "trivial-agent",
  reader() {
    const read = tiny.reader();
    const spent = [{ type: "end", fault: { kind: "quota", message: "No credit is left." } }];
    return (line) => (line.type === "quota" ? spent : read(line));
  },
};

export const spare = { ...trivial, name: "spare", title: "Spare Agent" };

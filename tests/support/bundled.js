import { build } from "rolldown";
import { ROOT } from "./project.js";

/** Compiles one module of src/, with all that it imports, to `file`, for a test that must run it in another process. */
export async function bundleModule(path, file) {
  await build({ input: `${ROOT}src/${path}`, platform: "node", output: { file } });
  return file;
}

// Gives commander the types of @commander-js/extra-typings, which infer a handler's arguments and flags from their
// declarations. That package is needed only to compile.
declare module "commander" {
  export * from "@commander-js/extra-typings";
}

import { conforms } from "../../support/conformance.js";

conforms("copilot", { seed: 28493, plays: 8, model: "any-model" });

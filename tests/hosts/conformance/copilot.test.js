import { conforms } from "../../support/conformance.js";

conforms("copilot", { plays: 8, model: "any-model" });

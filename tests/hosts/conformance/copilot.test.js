import { conforms } from "../../support/conformance.js";

conforms("copilot", { plays: 16, model: "any-model" });

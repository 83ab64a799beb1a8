import { conforms } from "../../support/conformance.js";

conforms("copilot", { plays: 12, model: "any-model" });

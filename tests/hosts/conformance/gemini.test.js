import { conforms } from "../../support/conformance.js";

// With no model a router is asked first, whose tokens no case accounts for.
conforms("gemini", { model: "gemini-3.1-pro-preview", seed: 34159, plays: 8 });

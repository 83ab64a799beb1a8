import { conforms } from "../../support/conformance.js";

conforms("opencode", { plays: 8 });

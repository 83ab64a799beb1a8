import { conforms } from "../../support/conformance.js";

conforms("opencode", { seed: 18942, plays: 8 });

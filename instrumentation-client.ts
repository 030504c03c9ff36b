// Next.js runs this in the browser before any of the console's modules.
import { config } from "zod/v4/core";

// Zod would try `eval` for its first schema, which the browser reports as a breach of the content security policy.
config({ jitless: true });

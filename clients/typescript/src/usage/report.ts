import type { Fields } from "./fields.js";
import type { Tokens } from "./tokens.js";

/** What a response or a chunk says, in the same terms for each provider. */
export interface Report {
  /** Reads this provider's `usage`. */
  count: (usage: Fields) => Tokens[];
  id?: string;
  model?: string;
  service?: string;
  /** Running totals, which replace those before. */
  usage?: Fields;
  /** What a chunk adds to the output. */
  text?: string;
  /** Whether the totals cover all of the output. */
  isFinal?: boolean;
}

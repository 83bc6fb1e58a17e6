import { may } from "../permissions.js";
import { heading } from "../ui/dom.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { closesCard, readCloses } from "./closes.js";
import { closingCard } from "./closing.js";
import { issuedCard } from "./issued.js";
import { editSender } from "./sender.js";

export function statementsPage() {
  const mayClose = may("full", "meter:admin");
  /** @type {ReturnType<typeof panel>} */
  const page = panel(async (read) => {
    const closes = may("read", "meter:delegate") ? await readCloses(read) : [];
    const reload = () => page.reload();
    const history = closes.length > 0 && closesCard(closes, reload);
    const isUnfinished = closes.some((close) => !close.finished);
    return [isUnfinished && history, issuedCard(), mayClose && closingCard(closes, reload), !isUnfinished && history];
  });
  const sender = mayClose && action("Edit the sender", () => editSender());
  return [heading("Statements", sender), page.element];
}

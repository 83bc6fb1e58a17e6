import { session } from "../api.js";
import { remember, settings } from "../ui/address.js";
import { card, heading } from "../ui/dom.js";
import { download } from "../ui/download.js";
import { searchBox } from "../ui/list.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { tidy } from "../ui/values.js";
import { mayDelegate } from "../usage/catalog.js";
import { closingCard } from "./closing.js";
import { STATEMENTS, statementsList } from "./list.js";

export function statementsPage() {
  const page = panel(async (read) => {
    const delegate = await mayDelegate(read);
    const search = searchBox("Customer", settings().get("user") ?? "", (user) => [remember({ user }), list.restart()]);
    search.placeholder = "A customer's id";
    // From the box itself, so that a download is never of what it held a moment ago.
    const user = () => (delegate ? tidy(search.value) : session.principal);
    const query = () => ({ user_id: user(), all_users: !user() });
    /** @type {ReturnType<typeof statementsList>} */
    const list = statementsList(query);
    const save = () => download(STATEMENTS, { ...query(), page_size: 100 }, ["statements", user() || "everyone"]);
    return [
      delegate && closingCard(list.restart),
      card("Issued", [delegate && search, action("Download CSV", save)], list.element),
    ];
  });
  return [heading("Statements"), page.element];
}

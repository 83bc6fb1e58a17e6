import { may } from "../permissions.js";
import { button, h, heading } from "../ui/dom.js";
import { createKey } from "./create.js";
import { keysList } from "./list.js";

export function keysPage() {
  const list = keysList();
  const create = may("full", "keys:admin") && button("New key", () => createKey(list.reload), { class: "primary" });
  return [heading("Keys", list.search, create), h("section", { class: "card" }, list.element)];
}

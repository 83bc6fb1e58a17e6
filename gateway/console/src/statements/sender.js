// Whom statements are from.

import { call } from "../api.js";
import { edit } from "../ui/edit.js";
import { field } from "../ui/form.js";
import { SENDER } from "./route.js";

/** @param {() => unknown} [done] */
export const editSender = (done = () => {}) =>
  edit({
    what: "the sender",
    /** @returns {Promise<Api.Sender>} */
    read: () => call("GET", SENDER),
    fields: ({ name, address, email, note }) => [
      field("Company name", "name", { value: name, hint: "It heads every statement, old ones too, and the portal." }),
      field("Address and tax id", "address", { type: "lines", value: address }),
      field("Email", "email", { type: "email", value: email }),
      field("Note at the foot", "note", { type: "lines", value: note, hint: "Such as how to pay, and by when." }),
    ],
    body: (values) => Object.fromEntries(["name", "address", "email", "note"].map((name) => [name, values.text(name)])),
    save: ({ changed, etag }) => call("PATCH", SENDER, { body: changed, etag }),
    done,
  });

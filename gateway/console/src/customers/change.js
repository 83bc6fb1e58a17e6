// Changing or cancelling a subscription. Nothing is changed before its dry run has been shown.

import { call, hasCode } from "../api.js";
import { allPackages } from "../packages/catalog.js";
import { feeText } from "../packages/words.js";
import { linesTable } from "../statements/lines.js";
import { ask, ifStillWanted, show } from "../ui/dialog.js";
import { button, h, note } from "../ui/dom.js";
import { checkbox, field, folded, form, onlyIf, row, timeField } from "../ui/form.js";
import { money } from "../ui/format.js";
import { action } from "../ui/notice.js";
import { Caution } from "../ui/problem.js";
import { readNow } from "../ui/read.js";
import { customerRoute } from "./route.js";
import { choiceText, pendingOf, pendingText } from "./subscription.js";

/**
 * @typedef {import("../ui/values.js").Values} Values
 * @typedef {{ package?: string, version?: number } & Record<string, any>} Change With no package, it cancels.
 */

const PRORATE = "Give back the unused part of the fee, and cut its credit to match";

/** @param {Api.Customer} customer */
const heldText = ({ subscription }) => choiceText(subscription?.package ?? null, subscription?.seats ?? null);

/**
 * It is made only on the subscription as `customer` has it.
 * @param {Api.Customer} customer @param {Change} change @returns {Promise<Api.Changed>}
 */
function send({ id, subscription_etag: etag }, change) {
  const [route, options] = [`${customerRoute(id)}/subscription`, { etag, onlyReads: !!change.dry_run }];
  if (change.package) return call("PUT", route, { ...options, body: change });
  return call("DELETE", route, { ...options, query: { ...change, prorate: `${change.prorate ?? true}` } });
}

/** @param {Api.Customer} customer @param {Change} change @param {(now: Api.Customer) => unknown} overtaken @param {string} advice */
async function sendOrExplain(customer, change, overtaken, advice) {
  try {
    return await send(customer, change);
  } catch (error) {
    if (!hasCode(error, "precondition_failed")) throw error;
    /** @type {Api.Customer} */
    const now = await call("GET", customerRoute(customer.id));
    overtaken(now);
    const state = `It is now on ${heldText(now)}. ${pendingText(now)}`;
    throw new Caution(
      `The subscription has changed since you opened this, so this attempt changed nothing. ${state} ${advice}`,
    );
  }
}

/** @param {Api.Customer} before @param {Api.Changed} after */
function outcome(before, after) {
  const [was, is] = [before.subscription, after.subscription];
  const isSame = heldText(before) === heldText(after) && was?.version === is?.version;
  const moved = is ? `It moves to ${heldText(after)} (version ${is.version}) now.` : "The subscription ends now.";
  const dropped = pendingOf(before) && !pendingOf(after) && " Its pending change is dropped.";
  return [
    // With the focus on the button, an Enter that is still held would confirm it unread.
    h(
      "p",
      { tabindex: -1, autofocus: true },
      isSame ? `It stays on ${heldText(after)} for now.` : moved,
      ` ${pendingText(after)}`,
      dropped,
    ),
    ...after.statements.map((statement) => linesTable(statement, "Billed now")),
    note(
      after.statements.length
        ? "Fees are prorated by the second, so these move a little while you wait."
        : "Nothing is billed now.",
    ),
  ];
}

/** @param {Api.Changed} changed */
function changedText(changed) {
  const billed = changed.statements.map(({ total, currency }) => ` Billed ${money(total, currency)}.`).join("");
  return `${changed.id} is on ${heldText(changed)}. ${pendingText(changed)}${billed}`;
}

/**
 * The form stays open beneath its dry run, so that going back to it loses nothing.
 * @param {Api.Customer} customer @param {string} title @param {import("../ui/dom.js").Child[]} fields
 * @param {(values: Values) => Change} read @param {() => unknown} done
 */
function askWithDryRun(customer, title, fields, read, done) {
  /** @param {Api.Customer} now */
  const overtaken = (now) => [(customer = now), done()];
  /** @param {Values} values */
  async function preview(values) {
    const [seen, change] = [customer, read(values)];
    const dry = await sendOrExplain(
      seen,
      { ...change, dry_run: true },
      overtaken,
      "Preview again to go on from there.",
    );
    if (!dialog.open) return;
    // An edit of the package meanwhile must not change what is billed.
    if (change.package && !pendingOf(dry)) change.version = dry.subscription?.version;
    ask({
      title: `Confirm the ${change.package ? "change" : "cancellation"} for ${seen.id}`,
      fields: outcome(seen, dry),
      verb: "Confirm",
      submit: async () =>
        changedText(await sendOrExplain(seen, change, overtaken, "Cancel, and preview again if need be.")),
      done: () => [dialog.close(), done()],
    });
  }
  const cancel = button("Cancel", () => dialog.close());
  const dialog = show(title, undefined, form(fields, "Preview", preview, cancel));
}

/** @param {string} usual */
const whenField = (usual) =>
  field("When", "when", { choices: Object.entries({ "": usual, now: "Now", term_end: "At the end of the term" }) });

/** @param {string} id @param {() => unknown} done */
async function changePackage(id, done) {
  /** @type {[Api.Customer, Api.Package[]] | null} */
  const found = await ifStillWanted(Promise.all([call("GET", customerRoute(id)), allPackages(readNow)]));
  if (!found) return;
  const [customer, packages] = found;
  if (!packages.length) throw new Error("there are no packages yet; make one under Packages");
  const held = customer.subscription;
  const newer = packages.find((offer) => offer.id === held?.package && offer.version > held.version);
  const choice = field("Package", "package", {
    value: held?.package,
    choices: packages.map((offer) => [offer.id, `${offer.name}: ${feeText(offer)}`]),
  });
  const fields = [
    row(choice, field("Seats", "seats", { type: "number", value: held?.seats ?? 1, required: true })),
    newer &&
      onlyIf(
        choice,
        ({ value }) => value === newer.id,
        checkbox(`Move to its latest version, ${newer.version}`, "latest"),
      ),
    held && whenField("An upgrade now, and a downgrade at the end of the term"),
    held && checkbox(PRORATE, "prorate", true),
    !customer.history.length && note("Any earlier usage that is still unbilled gets a statement of its own."),
    folded("Billing day", false, timeField("Cycles turn on the day and time of", "anchor", "when the package starts")),
  ];
  /** @param {Values} values */
  const read = (values) => ({
    package: values.text("package"),
    seats: values.number("seats"),
    version: values.flag("latest") ? newer?.version : undefined,
    when: values.text("when"),
    prorate: !held || values.flag("prorate"),
    billing_anchor: values.time("anchor"),
  });
  askWithDryRun(customer, held ? `Change the package of ${id}` : `Subscribe ${id}`, fields, read, done);
}

/** @param {Api.Customer} customer @param {() => unknown} done */
function cancelSubscription(customer, done) {
  const fields = [whenField("At the end of the term, or now for a trial"), checkbox(PRORATE, "prorate", true)];
  const read = (/** @type {Values} */ values) => ({ when: values.text("when"), prorate: values.flag("prorate") });
  askWithDryRun(customer, `Cancel the subscription of ${customer.id}`, fields, read, done);
}

/** Asking for what is already so drops it. @param {Api.Customer} customer @param {() => unknown} done */
function dropPending(customer, done) {
  const change = { package: customer.subscription?.package };
  const submit = async () => changedText(await sendOrExplain(customer, change, done, ""));
  const effect = h("p", {}, `${customer.id} stays on ${heldText(customer)}, and nothing is billed now.`);
  ask({ title: "Drop the pending change?", fields: [effect], verb: "Drop it", submit, done });
}

/** @param {Api.Customer} customer @param {() => unknown} done */
export const subscriptionTools = (customer, done) => ({
  header: [
    action(customer.subscription ? "Change package" : "Subscribe", () => changePackage(customer.id, done)),
    customer.subscription && button("Cancel subscription", () => cancelSubscription(customer, done)),
  ],
  pending: button("Drop this change", () => dropPending(customer, done)),
});

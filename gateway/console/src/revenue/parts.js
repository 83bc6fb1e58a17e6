// What revenue is made of.

/** A sum's name, its label and its colour. @type {[Api.RevenueSum, string, string][]} */
export const PARTS = [
  ["fees", "Fees", "series-0"],
  ["usage", "Usage", "series-2"],
  ["other", "Other", "series-rest"],
  ["credit", "Credit", "series-1"],
  ["waivers", "Waivers", "series-3"],
];

/** @param {Api.Revenue} sums */
export const packageName = (sums) => sums.package ?? "No package";

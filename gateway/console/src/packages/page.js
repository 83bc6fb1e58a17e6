import { comparisonPage } from "./comparison.js";
import { packagePage } from "./detail.js";

/** @param {string} id */
export const packagesPage = (id) => (id ? packagePage(id) : comparisonPage());

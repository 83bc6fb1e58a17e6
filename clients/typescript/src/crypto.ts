// What `#crypto` is outside Node.js.
export const webcrypto = globalThis.crypto;

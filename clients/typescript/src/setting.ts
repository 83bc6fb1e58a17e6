/** An empty variable counts as unset. Not every runtime has an environment, and Deno may refuse to read it. */
export function setting(name: string): string | undefined {
  try {
    return (globalThis as { process?: { env?: Record<string, string | undefined> } }).process?.env?.[name] || undefined;
  } catch {
    return undefined;
  }
}

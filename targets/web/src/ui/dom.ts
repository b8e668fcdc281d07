// Finding elements and giving them text. Nothing in the page is ever parsed as HTML.

export function find<T extends Element>(
  selector: string,
  kind: new () => T,
  within: ParentNode = document,
): T {
  const element = within.querySelector(selector);
  if (element instanceof kind) return element;
  throw new Error(`the page has no ${selector}`);
}

/** Leaves equal text alone, so that it stays selected. */
export function write(selector: string, text: string, within: ParentNode = document): HTMLElement {
  const element = find(selector, HTMLElement, within);
  if (element.textContent !== text) element.textContent = text;
  return element;
}

export function count(number: number): string {
  return number.toLocaleString("en");
}

export function bytes(number: number): string {
  return number < 1000 ? `${Math.round(number)} B` : `${(number / 1000).toFixed(1)} kB`;
}

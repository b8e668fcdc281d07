// The first mod of reload.rec. The second is the same with VERSION = 2.
import { Draw, carry, message, print, setShared, show } from "rubblestep-guest/assembly";

const VERSION = 1;
let said = "";
let ticks = 0;

export function act(peer: i32): bool {
  said += String.UTF8.decode(message());
  setShared(peer, String.UTF8.encode(said));
  return true;
}

export function tick(): void {
  show(0, [Draw.text(0, 0, 0xffffffff, `version ${VERSION} heard ${said} in ${++ticks} ticks`)]);
}

export function save(): void {
  carry(String.UTF8.encode(`${ticks} ${said}`));
}

export function load(): bool {
  const words = String.UTF8.decode(message()).split(" ");
  ticks = i32.parse(words[0]);
  said = words[1];
  print(`version ${VERSION} took over`);
  return true;
}

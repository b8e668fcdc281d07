// The room: its players, messages, the shared table and screens.

import { Id } from "./geometry";
import * as host from "./rubblestep_1";
import { Words, words } from "./words";

export class RoomState {
  constructor(
    readonly tick: u64,
    readonly tickRate: i32,
    readonly owner: i32,
    readonly me: i32,
    readonly isHybrid: bool,
  ) {}
}

export function roomState(): RoomState {
  const it = words().call(host.rubble_room_state);
  return new RoomState(it.getInt(), it.getI32(), it.getI32(), it.getI32(), it.getFlag());
}

export class Player {
  constructor(
    readonly id: i32,
    readonly peer: i32,
    readonly body: Id,
    readonly input: Uint8Array,
  ) {}
}

export function players(): Player[] {
  const player = (it: Words): Player =>
    new Player(it.getI32(), it.getI32(), it.getInt(), Uint8Array.wrap(it.getBytes()));
  return words().call(host.rubble_game_players).getList<Player>(player);
}

/** The bytes that `act`, `identified`, `load`, `client_call` or `drive` is about. */
export function message(): ArrayBuffer {
  return words().call(host.rubble_message).getBytes();
}

/** In `save`: gives the next mod's `load` its message. */
export function carry(state: ArrayBuffer): void {
  words().bytes(state).call(host.rubble_carry);
}

export function print(text: string): void {
  words().text(text).call(host.rubble_print);
}

export function emit(event: ArrayBuffer): void {
  words().bytes(event).call(host.rubble_game_emit);
}

export function shared(key: u32): ArrayBuffer | null {
  const it = words().int(key);
  return it.attempt(host.rubble_game_shared) ? it.getBytes() : null;
}

export function setShared(key: u32, value: ArrayBuffer): void {
  words().int(key).bytes(value).call(host.rubble_game_set_shared);
}

export function removeShared(key: u32): void {
  words().int(key).call(host.rubble_game_remove_shared);
}

/** For a hybrid host part: calls `client_call` on one peer, or with 0 on all. */
export function callClient(peer: i32, call: ArrayBuffer): void {
  words().int(peer).bytes(call).call(host.rubble_game_call);
}

export function control(player: i32, body: Id): void {
  words().int(player).int(body).call(host.rubble_game_control);
}

/** For a hybrid client part: sends an action to the host part's `act`. */
export function callHost(action: ArrayBuffer): void {
  words().bytes(action).call(host.rubble_room_act);
}

/** Places count character cells, and a colour is 0xRRGGBBAA. */
export class Draw {
  private constructor(
    readonly at: i32[],
    readonly colour: u32,
    readonly line: string | null,
  ) {}

  static text(column: i32, row: i32, colour: u32, line: string): Draw {
    return new Draw([column, row], colour, line);
  }

  static box(column: i32, row: i32, colour: u32, width: i32, height: i32): Draw {
    return new Draw([column, row, width, height], colour, null);
  }
}

export function show(screen: i32, frame: Draw[]): void {
  const it = words().int(screen).int(frame.length);
  for (let place = 0; place < frame.length; place++) {
    const at = frame[place].at;
    const line = frame[place].line;
    it.flag(line === null)
      .int(at[0])
      .int(at[1])
      .int(frame[place].colour);
    if (line === null) it.int(at[2]).int(at[3]);
    else it.text(line);
  }
  it.call(host.rubble_game_show);
}

// Write a mod for a rubblestep room: export functions such as `start`, `tick` and `act`.
//
// Each function here is the import of that name, and does what the Rust crate `rubblestep-guest`
// says of it. One that is refused ends the callback as a failure, unless it can give null.

export * from "./gameplay";
export * from "./geometry";
export * from "./joints";
export * from "./room";
export * from "./world";

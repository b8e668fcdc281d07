//! Clock, datagram link and storage traits, with adapters for std and embedded boards.

#![no_std]
#![forbid(unsafe_code)]

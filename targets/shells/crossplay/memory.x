/* Larger than the rig allows, so that firmware which is too large is measured all the same. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 1M
  STACK : ORIGIN = 0x20000000, LENGTH = 128K
  RAM   : ORIGIN = 0x20020000, LENGTH = 512K
}
_stack_start = ORIGIN(STACK) + LENGTH(STACK);
_stack_end = ORIGIN(STACK);
__stack_top = _stack_start;
__stack_bottom = _stack_end;

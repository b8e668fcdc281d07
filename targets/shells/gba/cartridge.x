ENTRY(_start)

MEMORY {
  EWRAM : ORIGIN = 0x02000000, LENGTH = 256K
  ROM   : ORIGIN = 0x08000000, LENGTH = 4M
  JOB   : ORIGIN = 0x08400000, LENGTH = 3M
}

__job_start = ORIGIN(JOB);
__job_end = ORIGIN(JOB) + LENGTH(JOB);
/* The fast internal RAM, less what the BIOS keeps at its top. */
__stack_bottom = 0x03000000;
__stack_top = 0x03007F00;

SECTIONS {
  .text : { KEEP(*(.header)) *(.text .text.*) } > ROM
  .rodata : { *(.rodata .rodata.*) } > ROM
  .data : { *(.data .data.*) } > EWRAM
  .bss (NOLOAD) : ALIGN(4) {
    __bss_start = .;
    *(.bss .bss.*)
    . = ALIGN(4);
    __bss_end = .;
  } > EWRAM
  /DISCARD/ : { *(.ARM.exidx .ARM.exidx.* .ARM.extab.*) }
}

ASSERT(SIZEOF(.data) == 0, "the start-up code does not copy initialised data");

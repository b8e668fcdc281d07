@ The cartridge header and start-up. The logo and checksum are blank, which only emulators accept.
.section .header, "ax"
.arm
.global _start
_start:
    b 1f
    .space 0xB2 - 4
    .byte 0x96
    .space 0xE0 - 0xB3
1:  ldr sp, =__stack_top
    ldr r0, =__bss_start
    ldr r1, =__bss_end
    mov r2, #0
2:  cmp r0, r1
    strlo r2, [r0], #4
    blo 2b
    ldr r0, =main
    bx r0
.ltorg
.thumb

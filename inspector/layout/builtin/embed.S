/* Puts the file that LAYOUTS names into the library. */
    .section .rodata
    .globl builtin_layouts, builtin_layouts_end
    .hidden builtin_layouts, builtin_layouts_end
builtin_layouts:
    .incbin LAYOUTS
builtin_layouts_end:

    .section .note.GNU-stack, "", %progbits

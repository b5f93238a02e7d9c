/* Puts the files that STYLE_SHEET and SCRIPT name into the library, as C strings. */
    .section .rodata
    .globl page_style_sheet, page_script
    .hidden page_style_sheet, page_script
page_style_sheet:
    .incbin STYLE_SHEET
    .byte 0
page_script:
    .incbin SCRIPT
    .byte 0

    .section .note.GNU-stack, "", %progbits

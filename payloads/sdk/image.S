/* Embeds the file PTX_FILE as the string payload_ptx. */
	.section .rodata
	.globl payload_ptx
	.hidden payload_ptx
payload_ptx:
	.incbin PTX_FILE
	.byte 0

	.section .note.GNU-stack, "", %progbits

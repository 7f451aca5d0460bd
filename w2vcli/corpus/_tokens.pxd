cdef extern from *:
    """
    #define W2V_LINE_END 0xFFFFFFFFu
    #define W2V_STARTS_SENTENCE 0x80000000u
    """
    const unsigned int LINE_END "W2V_LINE_END"  # among a block's ids
    const unsigned int STARTS_SENTENCE "W2V_STARTS_SENTENCE"  # a flag on the encoded corpus's ids

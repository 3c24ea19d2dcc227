# The pitch contour: the best path through each frame's candidates and an unvoiced state.

from libc.math cimport NAN, exp2f, fabsf

cdef enum:
    UNVOICED = KEPT
    STATES = KEPT + 1

cdef real VOICING_THRESHOLD = 0.43
cdef real VOICING_CHANGE_COST = 0.25  # these two hold at a hop of 10 ms
cdef real OCTAVE_JUMP_COST = 0.45
cdef real QUIET_DB = 15  # further than this below the voice, a frame needs more strength:
cdef real QUIET_COST = 0.02  # this much a decibel
cdef real VOICE_FADE_DB = 2  # how fast the voice's level is forgotten, a second of periodic sound
cdef real CLEARLY_PERIODIC = 0.7
cdef real APERIODIC_DB = 100  # taken off a frame's level for each unit of strength under that
cdef real ECHO_COST = 0.01  # for each decibel below the echo of a louder frame
cdef real ECHO_FADE_DB = 100  # a second


cdef void unvoiced_strengths(
    const float* rows, Py_ssize_t n, real hop_seconds, real* out, real* voices
) noexcept nogil:
    """What a candidate must beat: more in quiet frames. Levels count only against each other.

    The voice's level follows periodic frames alone, so a click does not raise it and a pause
    does not lower it.
    """
    cdef real voice = -999, echo = -999, level, strength
    cdef Py_ssize_t i
    for i in range(n):
        level, strength = rows[i * ROW + LEVEL], max(rows[i * ROW + STRENGTHS], 0)
        voice = voices[i] = follow_voice(voice, level, strength, hop_seconds)
        echo = out[i] = max(echo - ECHO_FADE_DB * hop_seconds, level)
    for i in range(n - 1, -1, -1):
        level, strength = rows[i * ROW + LEVEL], max(rows[i * ROW + STRENGTHS], 0)
        voice = follow_voice(voice if i < n - 1 else -999, level, strength, hop_seconds)
        echo = max(echo - ECHO_FADE_DB * hop_seconds, out[i])
        out[i] = (
            VOICING_THRESHOLD
            + QUIET_COST * max(max(voice, voices[i]) - level - QUIET_DB, 0)
            + ECHO_COST * (echo - level)
        )


cdef inline real follow_voice(
    real voice, real level, real strength, real hop_seconds
) noexcept nogil:
    cdef real periodic = max(strength - VOICING_THRESHOLD, 0) / (1 - VOICING_THRESHOLD)
    cdef real aperiodic_db = APERIODIC_DB * max(CLEARLY_PERIODIC - strength, 0)
    return max(voice - VOICE_FADE_DB * hop_seconds * periodic, level - aperiodic_db)


cdef inline real step_cost(
    const float* row, Py_ssize_t before, Py_ssize_t state, real scale
) noexcept nogil:
    """The cost of going from state `before`, one frame back, to `state` in the frame at `row`."""
    if before == UNVOICED or state == UNVOICED:
        return 0 if before == state else scale * VOICING_CHANGE_COST
    return scale * OCTAVE_JUMP_COST * fabsf(row[OCTAVES + state] - row[OCTAVES + before - ROW])


cdef void best_totals(
    const float* rows, const real* unvoiced, Py_ssize_t n, real scale, real* totals
) noexcept nogil:
    """Viterbi's recursion. Totals are kept relative to the unvoiced state's, so they stay small."""
    cdef real best[STATES]
    cdef const float* row
    cdef Py_ssize_t i, state, before
    for i in range(n):
        row = rows + i * ROW
        for state in range(STATES):
            best[state] = 0
        if i:
            for state in range(STATES):
                best[state] = -step_cost(row, UNVOICED, state, scale)
            for before in range(KEPT):
                for state in range(STATES):
                    best[state] = max(
                        totals[(i - 1) * STATES + before] - step_cost(row, before, state, scale),
                        best[state],
                    )
        for state in range(KEPT):
            totals[i * STATES + state] = (
                best[state] + (row[STRENGTHS + state] - unvoiced[i]) - best[UNVOICED]
            )
        totals[i * STATES + UNVOICED] = 0


def pitch_contour(
    const float[:, ::1] candidates, float hop_seconds, Py_ssize_t skip, float[::1] out
):
    """Search all of `candidates`, and give the pitch from frame `skip` on: Hz, or NaN."""
    cdef Py_ssize_t n = candidates.shape[0], state = UNVOICED, after, before, i
    cdef const float* rows = &candidates[0, 0]
    cdef real scale = 0.01 / hop_seconds, best, total
    cdef real* unvoiced = <real*>allocate(vectors_for((STATES + 1) * n))
    if unvoiced == NULL:
        raise MemoryError
    cdef real* totals = unvoiced + n
    with nogil:
        unvoiced_strengths(rows, n, hop_seconds, unvoiced, totals)
        best_totals(rows, unvoiced, n, scale, totals)
        for i in range(n - 1, skip - 1, -1):
            after, best = state, -1e30
            for before in range(STATES):
                total = totals[i * STATES + before]
                if i < n - 1:
                    total -= step_cost(rows + (i + 1) * ROW, before, after, scale)
                if total > best:
                    state, best = before, total
            if i - skip < out.shape[0]:
                out[i - skip] = NAN if state == UNVOICED else exp2f(rows[i * ROW + OCTAVES + state])
        free(unvoiced)

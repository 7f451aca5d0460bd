/* A matrix product that ranks its results while they are still in registers. BLAS would write a
 * matrix of products for `offer_block` to read again. Without wide registers, BLAS is the faster. */
#if LANES >= 8
#include <immintrin.h>

/* The sums of TILE rows by PANEL queries fill three quarters of the CPU's registers. */
enum { TILE = 6, PANEL_VECS = LANES / 4, PANEL = PANEL_VECS * LANES };

#if LANES == 16
#define multiply_add _mm512_fmadd_ps
#define lanes_above(a, b) _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ)
#else
#define multiply_add _mm256_fmadd_ps
#define lanes_above(a, b) _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ))
#endif

#define EACH_ROW UNROLL for (int t = 0; t < TILE; t++)
#define EACH_VEC UNROLL for (int v = 0; v < PANEL_VECS; v++)

static TARGET void offer_rows(const uint8_t *data, const int64_t *offsets, const float *scales,
                              ptrdiff_t rows, ptrdiff_t dim, int64_t first_row, const float *panel,
                              ptrdiff_t count, Heap heaps) {
    _Alignas(vec) float worst[PANEL], scores[TILE][PANEL];
    for (int q = 0; q < PANEL; q++) worst[q] = q < count ? heaps.scores[q * heaps.size] : INFINITY;

    for (ptrdiff_t r = 0; r < rows; r += TILE) {
        ptrdiff_t at[TILE];
        EACH_ROW at[t] = r + t < rows ? r + t : r; /* the last tile may be short */
        const unaligned_float *tile[TILE];
        EACH_ROW tile[t] = (const unaligned_float *)(data + offsets[at[t]]);
        vec sums[TILE][PANEL_VECS] = {{{0}}};
        for (ptrdiff_t i = 0; i < dim; i++) {
            const vec *queries = ROW(panel + i * PANEL);
            EACH_ROW {
                vec number = splat(tile[t][i]);
                EACH_VEC sums[t][v] = multiply_add(number, queries[v], sums[t][v]);
            }
        }

        uint64_t better[TILE] = {0}; /* a bit for each query whose worst the row beats */
        EACH_ROW EACH_VEC {
            vec cosines = ROW(scores[t])[v] = sums[t][v] * scales[at[t]];
            better[t] |= (uint64_t)lanes_above(cosines, ROW(worst)[v]) << LANES * v;
        }
        for (int t = 0; t < TILE && r + t < rows; t++) {
            for (uint64_t left = better[t]; left; left &= left - 1) {
                int q = __builtin_ctzll(left);
                Heap heap = {heaps.scores + q * heaps.size, heaps.rows + q * heaps.size, heaps.size};
                if (scores[t][q] > worst[q]) replace_worst(heap, scores[t][q], first_row + r + t);
                worst[q] = heap.scores[0];
            }
        }
    }
}

#else
enum { PANEL = 0 };
#define offer_rows NULL
#endif

"""The CUDA kernel and its back end, with no GPU: compiled by nvcc, and run by an emulator."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.support import encode, plan_for, topic_purity, topic_sentences, write_lines
from tests.systems import needs_cuda_back_end
from tests.training.backends.cuda.emulator import GPUS, emulate_gpu, needs_compiler
from w2vcli.cli.app import run
from w2vcli.errors import W2VError
from w2vcli.reporting import SILENT
from w2vcli.training.backends.cuda import gpu, kernel
from w2vcli.training.choices import Choices
from w2vcli.training.job import Job, run_job
from w2vcli.training.planning import settle
from w2vcli.training.schedule import Schedule
from w2vcli.training.word2vec.context import context_of
from w2vcli.training.word2vec.model import Word2Vec


@pytest.fixture(params=GPUS)
def use_gpu(request, monkeypatch):
    """Returns CuPy or its stand-in. Only the emulator's warps can have fewer than 32 lanes."""
    if request.param == "cuda":
        return lambda lanes: __import__("cupy")
    return lambda lanes: emulate_gpu(monkeypatch, lanes)


def draw(seed, index):
    bits = (int(seed) + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> shift) * factor % 2**64
    return bits ^ bits >> 31


def noise_word(noise, bits):
    column, fraction = divmod((bits >> 32) * len(noise), 2**32)
    threshold, starts, sizes = noise[column].item()
    run = int(fraction >= threshold)
    return int(starts[run]) + (bits % 2**32 * int(sizes[run]) >> 32)


def train_targets(model, table, inputs, word, seed, draws, rate, block_size):
    """Trains rows against a centre and its noise. Returns their changes, and each pair's loss."""
    plan = model.weights.plan
    negatives = range(plan.negative)
    shift = np.log(max(plan.negative / 5, 1)) if plan.model == "cbow" else 0
    noise = [noise_word(model.noise, draw(seed, draws + 2 + 2 * k)) for k in negatives]
    drawn, moved, losses = list(enumerate([word, *noise])), inputs.copy(), []
    for done in range(0, len(drawn), block_size):
        block = [(k, w) for k, w in drawn[done:][:block_size] if not k or w != word]
        rows, labels = [w for _, w in block], np.array([k == 0 for k, _ in block])
        targets = table[rows]
        errors = labels - 1 / (1 + np.exp(shift - moved @ targets.T))
        losses += (-np.log1p(-abs(errors))).ravel().tolist()
        np.add.at(table, rows, rate * errors.T @ moved)
        moved += rate * errors @ targets
    return moved - inputs, losses


def reference(model, tables, chunk, block_size):
    """Trains one chunk in float64, with the kernel's draws and no running sums."""
    settings, losses = model.weights.plan, []
    gains, is_cbow = context_of(settings), settings.model == "cbow"
    start, stop, seed, first_rate, last_rate = chunk.item()
    origin = max(start - 16 * settings.window, 0)
    tokens = model.corpus.read(origin, stop + 16 * settings.window)
    words, sentences = tokens & 2**31 - 1, np.cumsum(tokens >> 31)
    kept = [p for p, word in enumerate(words) if draw(seed, 2 * p) % 2**32 <= model.keep[word]]
    is_first_half = np.arange(tables["input"].shape[1]) < settings.dim // 2
    sides = {-1: is_first_half, 1: ~is_first_half}
    rows, changes = {}, {}  # of the open words, by their numbers
    decays, reached, rate = model.decays(), set(), first_rate

    def draw_radius(index):
        return 1 + (draw(seed, index) % 2**32 * settings.window >> 32)

    reach = draw_radius(1) if is_cbow and gains.varies_radius else settings.window

    def window(centre, radius):
        near = range(max(centre - radius, 0), min(centre + radius + 1, len(kept)))
        return [n for n in near if n != centre and sentences[kept[n]] == sentences[kept[centre]]]

    def close(numbers):
        for n in numbers:
            row, word = rows.pop(n), words[kept[n]]
            tables["input"][word] += changes.pop(n) - (n in reached) * rate * decays[word] * row

    for centre, position in enumerate(kept):
        held = {centre, *window(centre, reach)}
        close(set(rows) - held)
        for n in held - set(rows):
            rows[n], changes[n] = tables["input"][words[kept[n]]].copy(), 0
        draws = 2 * position * (settings.negative + 1) + 1
        context = window(centre, reach if is_cbow else draw_radius(draws))
        if not (start <= origin + position < stop and context):
            continue
        if is_cbow:
            gain = gains.by_size(np.array(len(context)))[0]
            weights = [gain + gains.neighbour_gain * sides.get(n - centre, 0) for n in context]
            inputs = sum(w * rows[n] for w, n in zip(weights, context, strict=True))[None]
        else:
            inputs = np.array([rows[n] + changes[n] for n in context])
        rate = np.interp(origin + position, [start, stop], [first_rate, last_rate])
        centre_row = tables["target"][words[position]].copy()
        errors, more_losses = train_targets(
            model, tables["target"], inputs, words[position], seed, draws, rate, block_size
        )
        tables["target"][words[position]] -= rate * decays[words[position]] * centre_row
        reached |= held
        losses += more_losses
        for index, n in enumerate(context):
            if is_cbow:
                weight = gains.by_size(np.array(len(window(n, reach))))[1]
                weight += gains.neighbour_return * sides.get(n - centre, 0)
                changes[n] += weight * errors[0]
            else:
                changes[n] += errors[index]
    close(list(rows))
    return losses


def small_model(**options):
    """Lines of 1 to 30 words, and chunks whose windows reach into their neighbours.

    Its rate is so low that no change has to be damped.
    """
    corpus = encode(topic_sentences(12, topics=3, words=5, lengths=(1, 30)))
    model = Word2Vec(corpus, plan_for(corpus, **options), 1, SILENT)
    model.schedule = Schedule(np.array([0, 1, 70, 150, len(corpus)]), 1, 7, 0.03)
    dim = model.weights.plan.dim
    for seed, table in enumerate(model.weights.tables.values()):
        table[:, :dim] = np.random.default_rng(seed).normal(0, dim**-0.25, (len(table), dim))
    return model


@pytest.mark.parametrize(
    ("options", "block_size"),
    [
        ({"model": "sg", "sample": 0.01, "window": 2}, 6),
        ({"model": "cbow", "sample": 0.0, "dim": 130, "negative": 8}, 6),
        ({"model": "cbow", "sample": 0.01, "dim": 11, "window": 1}, 6),
        ({"model": "cbow", "sample": 0.01, "positions": False}, 6),
        ({"model": "sg", "sample": 0.001, "dim": 600, "negative": 3}, 3),  # its ring is off chip
    ],
    ids=str,
)
def test_a_warp_trains_as_numpy_does(use_gpu, options, block_size):
    model = small_model(**options)
    expected = {name: table.astype(float) for name, table in model.weights.tables.items()}
    chunks = model.schedule.epoch(0)
    losses = [loss for chunk in chunks for loss in reference(model, expected, chunk, block_size)]
    backend = gpu.CudaBackend(use_gpu(lanes=32), model)
    loss = backend.train(chunks)
    backend.flush()
    assert loss.pairs == len(losses) > 100
    assert loss.total == pytest.approx(sum(losses), rel=1e-4)
    for name, table in model.weights.tables.items():
        np.testing.assert_allclose(table, expected[name], atol=3e-5)


JOB = Job(["text"], Choices(model="sg", epochs=1), device="cuda")


@needs_compiler
def test_a_corpus_too_large_for_the_gpu_is_streamed_to_the_same_result(monkeypatch):
    write_lines("text", topic_sentences(words=2))  # 60 kB encoded, and so few words get one warp
    emulate_gpu(monkeypatch, lanes=1)
    whole = run_job(JOB).matrix
    emulate_gpu(monkeypatch, lanes=1, free_bytes=40_000)
    np.testing.assert_array_equal(run_job(JOB).matrix, whole)
    emulate_gpu(monkeypatch, lanes=1, free_bytes=10_000)
    with pytest.raises(W2VError, match=r"needs .* of GPU memory .* lower --dim"):
        run_job(JOB)


def test_crowded_rows_do_not_diverge(use_gpu, monkeypatch):
    write_lines("text", topic_sentences(4000, topics=2, words=4, lengths=(50, 60)))
    use_gpu(lanes=1)
    monkeypatch.setattr(gpu, "warp_count", lambda *_: 200)
    assert topic_purity(run_job(JOB)) == 1
    uncounted = kernel.kernel_source().replace("holders * pull", "pull")
    monkeypatch.setattr(kernel, "kernel_source", lambda: uncounted)
    with pytest.raises(W2VError, match="diverged"):
        run_job(JOB)


@pytest.mark.parametrize("model", ["sg", "cbow"])
def test_a_window_far_wider_than_the_vocabulary_trains(use_gpu, model):
    write_lines("text", topic_sentences(20, topics=3, words=4, lengths=(900, 1000)))
    use_gpu(lanes=1)
    choices = Choices(model=model, window=500, dim=16, sample=0, epochs=2)
    assert topic_purity(run_job(replace(JOB, choices=choices))) == 1


@needs_compiler
@pytest.mark.parametrize(
    ("chip_kb", "warps", "is_on_chip"), [(228, 16, True), (96, 8, True), (64, 16, False)]
)
def test_no_more_warps_start_than_run_at_once(monkeypatch, chip_kb, warps, is_on_chip):
    model = small_model(model="sg")  # its ring is 10 kB
    cupy = emulate_gpu(monkeypatch, lanes=1, chip_bytes=chip_kb << 10)
    monkeypatch.setattr(gpu, "warp_count", lambda _, room: room)
    assert gpu.CudaBackend(cupy, model).width == 132 * warps
    assert bool(kernel.compile_kernel(cupy, model.weights.plan).on_chip_bytes) == is_on_chip


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize(
    ("architecture", "options", "is_on_chip"),
    [("sm_90", {"model": "sg"}, True), ("sm_75", {"dim": 10_000}, False)],
)
def test_nvcc_compiles_the_kernel(architecture, options, is_on_chip):
    Path("kernel.cu").write_text(kernel.kernel_source())
    settings = settle(Choices(**options))
    flags = [*kernel.kernel_options(settings, is_on_chip), "-Werror=all-warnings"]
    subprocess.run(["nvcc", "-cubin", f"-arch={architecture}", *flags, "kernel.cu"], check=True)
    assert Path("kernel.cubin").stat().st_size


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("cuda --glove", 2, "not --glove"),
        ("cuda --hs --negative 5", 2, "not --hs"),
        ("cuda --subwords", 2, "not --subwords"),
        ("cuda --mpi", 2, "cannot go with --device cuda"),
        ("tpu", 2, "--device must be cpu or cuda"),
        ("cuda", 1, "pip install '.[cuda12]'"),
    ],
)
@needs_cuda_back_end
def test_it_never_falls_back_to_the_cpu(monkeypatch, capsys, options, status, message):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert run(f"train --corpus sample --device {options}".split()) == status
    assert message in capsys.readouterr().err
    assert not Path("vectors.bin").exists()


@needs_cuda_back_end
def test_a_missing_gpu_is_found_before_the_corpus_is_read(monkeypatch):
    def no_device():
        raise RuntimeError("cudaErrorNoDevice")

    emulate_gpu(monkeypatch, lanes=1).cuda.Device = no_device
    with pytest.raises(W2VError, match="no usable GPU: cudaErrorNoDevice"):
        run_job(replace(JOB, corpus=["absent"]))


@needs_cuda_back_end
def test_a_missing_compiler_is_found_before_the_corpus_is_read(monkeypatch):
    def no_compiler(*_):
        raise RuntimeError("failed to load libnvrtc")

    emulate_gpu(monkeypatch, lanes=1).RawKernel = no_compiler
    with pytest.raises(W2VError, match="cannot compile its kernel: failed to load libnvrtc"):
        run_job(replace(JOB, corpus=["absent"]))

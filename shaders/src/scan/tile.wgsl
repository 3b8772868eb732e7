// Scans THREADS * PER_THREAD partial results in workgroup memory.

const TILE = THREADS * PER_THREAD;
// Threads are scanned in runs of this many, and then the runs.
const RUN = 16u;

var<workgroup> tile: array<Partial, TILE + TILE / 32u>;
var<workgroup> before_in_run: array<Partial, THREADS + THREADS / 32u>;
var<workgroup> run_totals: array<Partial, THREADS / RUN>;

// Skips a place after every 32, so that threads a power of two apart use different banks.
fn padded(i: u32) -> u32 {
    return i + i / 32u;
}

// Every thread calls it, having written its share of `tile`. `carry` combines all before the tile.
fn scan_tile(lane: u32, carry: Partial, is_exclusive: bool) {
    workgroupBarrier();
    var own: array<Partial, PER_THREAD>;
    var total = identity();
    for (var k = 0u; k < PER_THREAD; k++) {
        let before = total;
        total = combine(total, tile[padded(lane * PER_THREAD) + k]);
        own[k] = select(total, before, is_exclusive);
    }
    before_in_run[padded(lane)] = total;
    workgroupBarrier();

    if lane < THREADS / RUN {
        var run_total = identity();
        for (var k = 0u; k < RUN; k++) {
            let thread_total = before_in_run[padded(lane * RUN) + k];
            before_in_run[padded(lane * RUN) + k] = run_total;
            run_total = combine(run_total, thread_total);
        }
        run_totals[lane] = run_total;
    }
    workgroupBarrier();

    // The carry is added last: it is the largest term, and would round each of the others.
    var before = before_in_run[padded(lane)];
    for (var run = 0u; run < lane / RUN; run++) {
        before = combine(before, run_totals[run]);
    }
    before = combine(carry, before);
    for (var k = 0u; k < PER_THREAD; k++) {
        tile[padded(lane * PER_THREAD) + k] = combine(before, own[k]);
    }
    workgroupBarrier();
}

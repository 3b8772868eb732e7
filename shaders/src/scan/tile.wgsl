// An exclusive scan of THREADS * PER_THREAD partial results in workgroup memory.

const TILE = THREADS * PER_THREAD;
// Threads are scanned in teams of this many, and then the teams.
const TEAM = 16u;

var<workgroup> tile: array<Partial, TILE + TILE / 32u>;
var<workgroup> before_in_team: array<Partial, THREADS + THREADS / 32u>;
var<workgroup> team_totals: array<Partial, THREADS / TEAM>;

// Skips a place after every 32, so that threads a power of two apart use different banks.
fn padded(i: u32) -> u32 {
    return i + i / 32u;
}

// Every thread calls it, having written its share of `tile`. `carry` combines all before the tile.
fn scan_tile(lane: u32, carry: Partial) {
    workgroupBarrier();
    var own: array<Partial, PER_THREAD>;
    var total = identity();
    for (var k = 0u; k < PER_THREAD; k++) {
        own[k] = total;
        total = combine(total, tile[padded(lane * PER_THREAD) + k]);
    }
    before_in_team[padded(lane)] = total;
    workgroupBarrier();

    if lane < THREADS / TEAM {
        var team_total = identity();
        for (var k = 0u; k < TEAM; k++) {
            let thread_total = before_in_team[padded(lane * TEAM) + k];
            before_in_team[padded(lane * TEAM) + k] = team_total;
            team_total = combine(team_total, thread_total);
        }
        team_totals[lane] = team_total;
    }
    workgroupBarrier();

    var before = before_in_team[padded(lane)];
    for (var team = 0u; team < lane / TEAM; team++) {
        before = combine(before, team_totals[team]);
    }
    before = combine(carry, before);
    for (var k = 0u; k < PER_THREAD; k++) {
        tile[padded(lane * PER_THREAD) + k] = combine(before, own[k]);
    }
    workgroupBarrier();
}

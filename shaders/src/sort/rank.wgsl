// Orders one tile by one digit, stably. Every thread must call `rank` and `exchange` together.

const TEAM = 16u;
const TEAMS = THREADS / TEAM;

alias Items = array<vec2u, PER_THREAD>;
alias Slots = array<u32, PER_THREAD>;

// In turn: a cell for each team and digit, the steps of a scan, and a word of each item.
var<workgroup> cells: array<atomic<u32>, max(TEAMS * RADIX, TILE + RADIX)>;

// A team holds a run of the tile, and takes TEAM neighbouring items in each round.
fn first_held_by(thread: u32) -> u32 {
    return thread / TEAM * TEAM * PER_THREAD + thread % TEAM;
}

// Teams that meet the same digit use different banks.
fn cell_of(team: u32, digit: u32) -> u32 {
    return (team * RADIX + team) ^ digit;
}

// How many keys with this digit the team has met before this one. A cell counts them in its low half.
// Its high half has a bit for each member, set while that member's key of this round is there.
fn rank_in_team(thread: u32, digit: u32) -> u32 {
    let cell = cell_of(thread / TEAM, digit);
    let own_bit = 0x10000u << (thread % TEAM);
    atomicAdd(&cells[cell], own_bit + 1u);
    workgroupBarrier();
    let met = atomicLoad(&cells[cell]);
    workgroupBarrier();
    atomicSub(&cells[cell], own_bit);
    return (met & 0xffffu) - countOneBits(met & ~(own_bit - 1u));
}

// The sum of `own` over the threads before this one, four terms at a step.
fn sum_before(thread: u32, own: u32) -> u32 {
    var sum = own;
    for (var step = 0u; step < 4u; step++) {
        let row = step * THREADS;
        atomicStore(&cells[row + thread], sum);
        workgroupBarrier();
        for (var term = 1u; term < 4u; term++) {
            let distance = term << (2u * step);
            let earlier = atomicLoad(&cells[row + (thread - distance) % THREADS]);
            sum += select(0u, earlier, thread >= distance);
        }
    }
    return sum - own;
}

// Finds the slot of each key in the ordered tile. Gives the first slot of the digit `thread`.
fn rank(thread: u32, keys: ptr<function, Items>, place: u32, slots: ptr<function, Slots>) -> u32 {
    for (var team = 0u; team < TEAMS; team++) {
        atomicStore(&cells[team * RADIX + thread], 0u);
    }
    workgroupBarrier();
    rank_in_teams(thread, keys, place, slots);
    workgroupBarrier();

    var before_team: array<u32, TEAMS>;
    var count = 0u;
    for (var team = 0u; team < TEAMS; team++) {
        before_team[team] = count;
        count += atomicLoad(&cells[cell_of(team, thread)]);
    }
    workgroupBarrier();
    let first_slot = sum_before(thread, count);
    workgroupBarrier();
    for (var team = 0u; team < TEAMS; team++) {
        atomicStore(&cells[cell_of(team, thread)], first_slot + before_team[team]);
    }
    workgroupBarrier();

    for (var k = 0u; k < PER_THREAD; k++) {
        slots[k] += atomicLoad(&cells[cell_of(thread / TEAM, digit_of(keys[k], place))]);
    }
    workgroupBarrier();
    return first_slot;
}

// Puts each item in its slot, and takes instead those from slot `first` on, `stride` apart.
fn exchange(items: ptr<function, Items>, bytes: u32, slots: ptr<function, Slots>, first: u32, stride: u32) {
    for (var word = 0u; word * 4u < bytes; word++) {
        for (var k = 0u; k < PER_THREAD; k++) {
            atomicStore(&cells[slots[k]], items[k][word]);
        }
        workgroupBarrier();
        for (var k = 0u; k < PER_THREAD; k++) {
            items[k][word] = atomicLoad(&cells[first + k * stride]);
        }
        workgroupBarrier();
    }
}

// Appended to a kernel under inspection. The inspector
// adds calls to these functions to the kernel's IR.

struct GpulabTrace {
    count: atomic<u32>,
    dispatch: u32,
    hit_loop_cap: atomic<u32>,
    capacity: u32,
    // The watched threads, from `first_thread` to `last_thread`.
    // Each of their steps is recorded with its values.
    watched_dispatch: u32,
    first_thread: u32,
    last_thread: u32,
    max_steps: u32,
    // Event: site and dispatch, thread, word, path and four flags.
    // A watched thread's event is followed by its values.
    // Two extra slots after `capacity` receive overflowing events.
    events: array<vec4u>,
}

// The high group number orders this after the kernel's bindings.
@group(1000000) @binding(0)
var<storage, read_write> gpulab_trace: GpulabTrace;

// A driver inlines `gpulab_record_event` at every site. It compiles much
// faster with these copies than with loads from `gpulab_trace`.
var<private> gpulab_dispatch: u32;
var<private> gpulab_capacity: u32;

// Always false, but not a compile-time constant. FXC can prove that
// it is uniform, which a loop with a barrier requires.
var<private> gpulab_opaque_false: bool;
var<private> gpulab_is_full: bool;
var<private> gpulab_thread: u32;
var<private> gpulab_word: u32;
var<private> gpulab_is_out_of_bounds: bool;
// Whether the next store is silent: it writes the current value.
var<private> gpulab_is_silent: bool;
var<private> gpulab_iteration_count: u32;
var<private> gpulab_remaining_steps: u32;
// A hash of the enclosing calls and loop iterations. Threads that
// reach a site with the same hash execute it together.
var<private> gpulab_path: u32;

fn gpulab_init_thread(group: vec3u, groups: vec3u, t: u32) {
    let index = (group.z * groups.y + group.y) * groups.x + group.x;
    gpulab_thread = (index << 11) | t;
    gpulab_dispatch = gpulab_trace.dispatch;
    gpulab_capacity = gpulab_trace.capacity;
    gpulab_opaque_false = groups.x * groups.y == 0x7fffffff;
    let is_watched = (gpulab_dispatch == gpulab_trace.watched_dispatch)
        & (gpulab_thread >= gpulab_trace.first_thread)
        & (gpulab_thread <= gpulab_trace.last_thread);
    gpulab_remaining_steps = select(0u, gpulab_trace.max_steps, is_watched);
}

// Accumulates one index of an access, before any clamping.
fn gpulab_add_index(index: u32, count: u32, stride: u32) {
    gpulab_word += index * stride;
    gpulab_is_out_of_bounds |= index >= count;
}

// `audience` selects the threads that record the event: 0 for watched
// threads, 1 for all, and 2 for those whose index is out of bounds.
fn gpulab_build_event(site: u32, offset: u32, audience: u32) -> vec4u {
    let is_watched = gpulab_remaining_steps > 0;
    let should_record =
        select(is_watched | (audience == 1), gpulab_is_out_of_bounds, audience == 2);
    let flags = u32(gpulab_is_out_of_bounds) | (u32(is_watched) << 1)
        | (u32(gpulab_is_silent) << 2) | (u32(should_record) << 3);
    let event = vec4(
        (gpulab_dispatch << 16) | site,
        gpulab_thread,
        gpulab_word + offset,
        (gpulab_path & ~15u) | flags,
    );
    gpulab_remaining_steps -= u32(is_watched & should_record);
    gpulab_word = 0;
    gpulab_is_out_of_bounds = false;
    gpulab_is_silent = false;
    return event;
}

fn gpulab_write_event(event: vec4u, values: vec4u) {
    if ((event.w & 8) != 0) & !gpulab_is_full {
        let is_watched = (event.w >> 1) & 1;
        let slot = min(atomicAdd(&gpulab_trace.count, 1 + is_watched), gpulab_capacity);
        // For an unwatched thread, the event overwrites the values.
        gpulab_trace.events[slot + is_watched] = values;
        gpulab_trace.events[slot] = event;
        // Stop recording when full, so that `count` cannot overflow.
        gpulab_is_full = slot == gpulab_capacity;
    }
}

fn gpulab_record_event(site: u32, offset: u32, values: vec4u, audience: u32) {
    gpulab_write_event(gpulab_build_event(site, offset, audience), values);
}

fn gpulab_set_silent(is_silent: bool) { gpulab_is_silent = is_silent; }

// Called before a call or a loop. Returns the path hash to restore.
fn gpulab_enter_path(site: u32) -> u32 {
    let parent_path = gpulab_path;
    let hash = (parent_path ^ site) * 0x9e3779b1;
    gpulab_path = hash ^ (hash >> 15);
    return parent_path;
}

fn gpulab_leave_path(parent_path: u32) { gpulab_path = parent_path; }

fn gpulab_begin_iteration() {
    gpulab_path = gpulab_path * 1664525 + 1013904223;
    // lavapipe terminates a thread's loops after 65,535 iterations.
    gpulab_iteration_count++;
    if gpulab_iteration_count == 65500 { atomicStore(&gpulab_trace.hit_loop_cap, 1u); }
}

fn gpulab_exceeds_trip_limit(trip_count: u32) -> bool { return gpulab_iteration_count > trip_count; }

// lavapipe's cap also counts the iterations of library code and of
// adjacent threads. Once it is reached, every loop runs once.
fn gpulab_detect_loop_cap() {
    var trip_count = 0u;
    while trip_count < 4u + u32(gpulab_opaque_false) { trip_count++; }
    if trip_count * trip_count < 9u { atomicStore(&gpulab_trace.hit_loop_cap, 1u); }
}

// Returns `condition` in a form that is opaque to the optimiser. The
// driver then does not unroll the loop, and compiles far less code.
fn gpulab_make_opaque(condition: bool) -> bool { return condition != gpulab_opaque_false; }

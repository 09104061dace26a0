/* A stack also holds the return addresses of calls that have ended, so what this finds is a guess.
 */
#include "unwind/walk.h"

enum {
	MAX_SEARCHED_BYTES = 8192,
	MAX_TRIAL_STEPS = 256, /* for all candidates together */
};

/* The answer is kept among the rules, under a method that no machine has. */
static bool may_have_led_to(const struct walk *walk, const struct site *call,
			    const struct site *callee)
{
	if (!walk->machine->call_leads_to || !call->image || call->exact)
		return true;

	struct rule_cache *cache = &walk->unwinder->rules;
	uint64_t target = callee->image ? callee->offset + callee->image->serial * 0x9e3779b1 : 0;
	uint64_t key = target << 36 ^ call->offset << 8 ^ UINT8_MAX;
	const struct rule *known = rule_cache_find(cache, call->image->serial, key);

	if (known)
		return known->kind;

	struct rule answer = { .kind = walk->machine->call_leads_to(call, callee) };

	rule_cache_add(cache, call->image->serial, key, &answer);
	return answer.kind;
}

static bool reaches_root(const struct walk *walk, const struct walk_frame *start,
			 unsigned *steps_left)
{
	struct walk_frame frames[2] = { *start };

	for (unsigned i = 0; *steps_left; i ^= 1) {
		enum step step = walk_step(walk, &frames[i], &frames[i ^ 1]);

		--*steps_left;
		if (step != STEP_MADE)
			return step == STEP_AT_ROOT && frames[i].rule.kind == RULE_OUTERMOST;
		if (!may_have_led_to(walk, &frames[i ^ 1].site, &frames[i].site))
			return false;
	}
	return false;
}

bool walk_search_stack(const struct walk *walk, const struct walk_frame *frame,
		       struct walk_frame *found)
{
	const struct machine *machine = walk->machine;
	struct trail_step unused = { 0 };
	struct walk trial = *walk;
	unsigned steps_left = MAX_TRIAL_STEPS;
	uint64_t word;

	walk->step->is_repeatable = false;
	trial.step = &unused;
	for (uint64_t at = frame->floor; steps_left && at - frame->floor < MAX_SEARCHED_BYTES;) {
		if (!stack_word(walk->input, at - walk->stack_start, machine->word_size, &word))
			return false;
		at += machine->word_size;
		if (!walk_place_return(&trial, found, word) || !found->site.image ||
		    machine->find_call(&found->site) == CALL_NONE ||
		    !may_have_led_to(walk, &found->site, &frame->site))
			continue;
		/* As a rule, the return address is the first word that a function pushes. */
		found->floor = at;
		found->registers.known = 0;
		set_register(&found->registers, machine->sp, at);
		/* A look lacks the frame pointer, and a 64-bit frame record has the caller's. */
		if (walk->input->missing_registers && machine->word_size == 8 &&
		    stack_word(walk->input, at - 16 - walk->stack_start, 8, &word))
			set_register(&found->registers, machine->kept[0], word);
		walk_find_rule(&trial, found, 0);
		if (reaches_root(&trial, found, &steps_left))
			return true;
	}
	return false;
}

#include "wall/own_code.h"

#include "profile/merge.h"
#include "profile/waits.h"

#define RUNTIME_OBJECTS                                                                         \
	"libc.so*,libc-[0-9]*,libpthread*,librt[.-]*,ld-*,ld.so*,libstdc++*,libc++*,libgcc_s*," \
	"[[]vdso],[[]vectors],[[]sigpage],[[]gap]"
/* For a static program, where the same code has no file of its own. Names are mangled. */
#define RUNTIME_FUNCTIONS                                                                               \
	"__*,_start,_IO_*,pthread_*,sem_*wait*,futex_*,_ZNSt*,_ZNKSt*,_ZSt*,syscall,*nanosleep,usleep," \
	"sleep,pause,read,readv,pread*,write,writev,pwrite*,fsync,fdatasync,poll,ppoll,select,"         \
	"pselect,epoll_*wait,recv,recvfrom,recvmsg,send,sendto,sendmsg,accept,accept4,connect,"         \
	"ioctl,flock,wait4,waitpid,runtime.futex*,runtime.note*sleep*,runtime.usleep"
#define SCHEDULER_FUNCTIONS "*schedule,schedule_*,io_schedule*,finish_task_switch*"

enum verdict {
	UNJUDGED,
	OWN,
	OF_KERNEL,
	OF_RUNTIME,
	NO_CODE, /* the root of a cut stack */
};

void own_code_free(struct own_code *own)
{
	vec_free(&own->verdicts);
}

static bool is_one_of(const struct own_code *own, uint32_t id, const char *functions)
{
	struct source_location chain[MAX_INLINE_DEPTH];

	symbolizer_resolve(own->symbolizer, own->profile, id, false, chain);
	return selection_matches(functions, chain[0].function);
}

static enum verdict judge(const struct own_code *own, uint32_t id)
{
	const struct object *object =
		profile_object(own->profile, profile_frame(own->profile, id)->object);

	if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE)
		return OF_KERNEL;
	if (object->kind == OBJECT_CUT)
		return NO_CODE;
	if (selection_matches(RUNTIME_OBJECTS,
			      basename(profile_string(own->profile, object->path))))
		return OF_RUNTIME;
	if (object->kind != OBJECT_ELF)
		return OWN;
	return is_one_of(own, id, RUNTIME_FUNCTIONS) ? OF_RUNTIME : OWN;
}

static enum verdict verdict_on(struct own_code *own, uint32_t stack)
{
	uint32_t frame = profile_stack(own->profile, stack)->frame;

	while (own->verdicts.count <= frame)
		if (!vec_push(&own->verdicts, UNJUDGED))
			return judge(own, frame);
	if (own->verdicts.items[frame] == UNJUDGED)
		own->verdicts.items[frame] = (uint8_t)judge(own, frame);
	return own->verdicts.items[frame];
}

static uint32_t skip(struct own_code *own, uint32_t stack, enum verdict skipped)
{
	while (stack && verdict_on(own, stack) == skipped)
		stack = profile_stack(own->profile, stack)->caller;
	return stack;
}

static uint32_t skip_scheduler(const struct own_code *own, uint32_t stack)
{
	while (stack &&
	       is_one_of(own, profile_stack(own->profile, stack)->frame, SCHEDULER_FUNCTIONS))
		stack = profile_stack(own->profile, stack)->caller;
	return stack;
}

uint32_t own_code_stack(struct own_code *own, uint32_t stack)
{
	uint32_t user = skip(own, stack, OF_KERNEL);

	if (!user)
		return skip_scheduler(own, stack) ?: stack;

	uint32_t found = skip(own, user, OF_RUNTIME);

	return found && verdict_on(own, found) == OWN ? found : user;
}

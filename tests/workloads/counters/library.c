/* The service's shared library. */
int library_step(int value);

int library_step(int value)
{
	static volatile int sink;

	if (value % 20)
		sink++;
	return sink;
}

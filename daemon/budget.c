#include "budget.h"

#include "base/clock.h"

/* Twice the rate costs at most twice the time, which then still fits. */
#define SHARE_TO_SPEED_UP 0.4

unsigned budget_update(struct budget *budget, double percent, uint64_t rate,
		       struct budget_window window)
{
	double per_nanosecond = percent / 100 * window.cores,
	       allowed = per_nanosecond * (double)window.length;
	double most = per_nanosecond * MINUTE, used = (double)window.used;

	budget->recent_percent = 100 * used / ((double)window.length * window.cores);
	budget->saved = MAX(MIN(budget->saved + allowed - used, most), -most);
	if (!percent)
		budget->halvings = 0;
	else if (budget->saved < 0 && used > allowed && rate >> budget->halvings > 1)
		budget->halvings++;
	else if (budget->halvings && budget->saved > most / 4 && used < allowed * SHARE_TO_SPEED_UP)
		budget->halvings--;
	return 1U << budget->halvings;
}

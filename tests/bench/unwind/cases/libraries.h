#pragma once

#ifdef __cplusplus
extern "C" {
#endif

void call_back(void (*function)(void));
void descend(int depth, void (*function)(void));

#ifdef __cplusplus
}
#endif

# A build of many short processes. It runs in an empty folder.
SOURCES = lzio lctype linit lopcodes lmem lfunc
all: $(SOURCES:=.o)
%.o: /field/lua/%.c
	gcc -O1 -I/field/lua -c $< -o $@
	for i in 1 2 3 4 5; do cp $@ copy && sha1sum copy && rm copy; done

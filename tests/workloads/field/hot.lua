-- A loop that a JIT compiles and string work that it does not, for most of a second.
local function mandelbrot(size)
	local steps = 0
	for y = 0, size do
		for x = 0, size do
			local cr, ci, zr, zi = x / size * 2 - 1.5, y / size * 2 - 1, 0, 0
			for _ = 1, 50 do
				zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
				if zr * zr + zi * zi > 4 then break end
				steps = steps + 1
			end
		end
	end
	return steps
end

local function strings(count)
	local all = {}
	for i = 1, count do
		all[i] = string.format("%d:%s", i, tostring(i * 1.5)):gsub("%d", "x")
	end
	table.sort(all)
	return #table.concat(all)
end

local start = os.clock()
while os.clock() - start < 0.7 do
	mandelbrot(200)
	strings(2000)
end

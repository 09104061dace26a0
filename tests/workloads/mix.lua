-- A mixed workload for Lua 5.4. Usage: lua mix.lua ROUNDS SEED
-- A round runs every kernel once. The printed checksum depends only on the arguments.
local rounds, state = tonumber(arg[1] or 1), tonumber(arg[2] or 1)

local function random(limit)
  state = (state * 1103515245 + 12345) % 2147483648
  return (state >> 8) % limit + 1
end

local function calls()
  local function fib(n)
    if n < 2 then return n end
    return fib(n - 1) + fib(n - 2)
  end
  return fib(25)
end

local function garbage()
  local function grow(depth)
    if depth == 0 then return {} end
    return { grow(depth - 1), grow(depth - 1) }
  end
  local function size(tree)
    if tree[1] then return 1 + size(tree[1]) + size(tree[2]) end
    return 1
  end
  local nodes = 0
  for _ = 1, 6 do nodes = nodes + size(grow(12)) end
  return nodes
end

local function strings()
  local words, lengths, total = {}, {}, 0
  for i = 1, 15000 do
    words[i] = string.format("k%d=%s;", random(900),
      string.rep(string.char(96 + random(26)), random(7)))
  end
  local text = table.concat(words, " ")
  for key, value in text:gmatch("(%w+)=(%a+)") do lengths[key] = (lengths[key] or 0) + #value end
  for _, length in pairs(lengths) do total = total + length end
  return total + #text:gsub("%d+", function(digits) return digits:reverse() end)
end

local function sorting()
  local numbers = {}
  for i = 1, 12000 do numbers[i] = random(1000000) end
  table.sort(numbers, function(a, b) return a > b end)
  return numbers[100]
end

local function floating_point()
  local Spring = {}
  Spring.__index = Spring
  function Spring:step(dt)
    self.v = self.v - self.x * dt
    self.x = self.x + self.v * dt
    return math.sqrt(self.x * self.x + 1)
  end
  local spring, total = setmetatable({ x = random(9) + 0.5, v = 0.0 }, Spring), 0.0
  for _ = 1, 120000 do total = total + spring:step(0.01) end
  return math.floor(total)
end

local function coroutines()
  local primes = coroutine.wrap(function()
    local sieve = {}
    for i = 2, 150000 do sieve[i] = true end
    for i = 2, 150000 do
      if sieve[i] then
        coroutine.yield(i)
        for multiple = i * i, 150000, i do sieve[multiple] = false end
      end
    end
  end)
  local total = 0
  for prime in primes do total = total + prime end
  return total
end

local kernels = { calls, garbage, strings, sorting, floating_point, coroutines }
local checksum = 0
for _ = 1, rounds do
  for _, kernel in ipairs(kernels) do checksum = (checksum * 31 + kernel()) % 1000000007 end
end
print(checksum)

-- Work for Lua that shares no code with the training script. It prints a checksum.
local function queens(size)
  local columns, rising, falling = {}, {}, {}
  local function place(row)
    if row > size then return 1 end
    local found = 0
    for column = 1, size do
      if not (columns[column] or rising[row + column] or falling[row - column + size]) then
        columns[column], rising[row + column], falling[row - column + size] = true, true, true
        found = found + place(row + 1)
        columns[column], rising[row + column], falling[row - column + size] = false, false, false
      end
    end
    return found
  end
  return place(1)
end

local function bodies(steps)
  local all = {}
  for i = 1, 8 do all[i] = { x = i, y = i * i % 5, dx = 0.0, dy = 0.0 } end
  for _ = 1, steps do
    for _, a in ipairs(all) do
      for _, b in ipairs(all) do
        local distance = math.sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + 1)
        a.dx, a.dy = a.dx + (b.x - a.x) / distance, a.dy + (b.y - a.y) / distance
      end
      a.x, a.y = a.x + a.dx / 1000, a.y + a.dy / 1000
    end
  end
  return math.floor(all[1].x)
end

local function ledger(entries)
  local accounts, names = {}, {}
  for i = 1, entries do
    local name, amount = ("user" .. i * 7919 % 3001 .. " paid " .. i % 97):match("^(%w+) %a+ (%d+)")
    if not accounts[name] then accounts[name], names[#names + 1] = {}, name end
    table.insert(accounts[name], { amount = tonumber(amount) })
  end
  table.sort(names, function(a, b) return accounts[a][1].amount < accounts[b][1].amount end)
  return #table.concat(names, ",")
end

if arg[1] == "short" then
  print(queens(7) + bodies(200) + ledger(5000))
else
  print(queens(9) + bodies(3000) + ledger(60000))
end

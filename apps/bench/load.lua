-- wrk's script. Its arguments: how many documents there are, and a connection's mean pause between requests in ms.
local requests, position = {}, 0

function init(args)
  for index = 1, tonumber(args[1]) do
    requests[index] = wrk.format("GET", "/" .. (index - 1))
  end
  local pause = tonumber(args[2])
  if pause > 0 then
    math.randomseed(1)
    -- The pauses vary, or the connections would send in step.
    delay = function() return math.floor(pause * (0.5 + math.random()) + 0.5) end
  end
end

function request()
  position = position % #requests + 1
  return requests[position]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"requests":%d,"micros":%d,"p50":%d,"p99":%d,"errors":%d}',
    summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end

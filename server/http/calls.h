#pragma once

#include "server/api/gate.h"
#include "server/http/exchange.h"
#include "server/http/routes.h"
#include "server/http/waiting_room.h"

namespace lowdim::server {

// Carries a request through the gate to the route's handler, and replies. `fields` are those that
// the path has set.
void CallOverHttp(const Route& route, Parameters fields, Gate& gate, WaitingRoom& room,
                  Exchange& exchange);

}  // namespace lowdim::server

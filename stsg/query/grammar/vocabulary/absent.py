"""Words for what the data does not record."""

from stsg.query.english import phrases

# Each thing, the words that always mean it, and those that have other senses too.
ABSENT = [
    ("colours", "color, colour, colors, colours, colored, coloured, red, blue, green, yellow, white, black, grey, "
     "gray, "
     "silver, brown, purple, pink, beige, amber", "orange, gold, painted"),
    ("makes, models and body types", "brand, brands, manufacturer, logo, toyota, tesla, teslas, honda, ford, bmw, "
     "audi, "
     "mercedes, volkswagen, nissan, hyundai, volvo, sedan, sedans, minivan, hatchback, double decker, convertible, "
     "make and model, digger, excavator, excavators, crane, bulldozer, "
     "trolley, trolleys, shopping cart, {a,the} tractor, {delivery,garbage,tow,food} {truck,trucks,van,vans}, "
     "make {of,is}", "model, company, electric, delivery, garbage, sports, autonomous, retrofitted"),
    ("traffic lights, or what a sign says", "traffic {light,lights,signal,signals}, stoplight, stop light, "
     "speed limit, "
     "speeding, billboard, {protected,unprotected}, signalized, signalised, unsignalized, unsignalised, all way stop, "
     "{yield,give way,speed} {sign,signs}, {pedestrian,walk} {signal,signals,light,lights}, temporary lights, "
     "against the {signal,light,lights}, "
     "{jump,jumps,jumped,run,ran} the {light,lights}", "sign, signs, light, "
     "lights, signal, signals, written, say, says, posted"),
    ("a vehicle's lights, plates or sounds", "headlight, headlights, {brake,tail,hazard} {light,lights}, turn "
     "{signal,signals}, signalling, signaling, indicator, indicators, blinker, blinkers, {license,licence,number} "
     "{plate,plates}, siren, sirens, horn, honking, honk", "indicating, blinking, flashing, plate, plates"),
    ("intentions or reasons", "why, intend, intends, intending, intent, intention, intentions, destination, "
     "distracted, "
     "paying attention, drunk, trying to, because of, {seen,noticed} {me,us}, change their mind, "
     "pick {someone,anyone} up", "want, wants, plan, plans, planning, trying, thinking, aware, noticed, "
     "looking {at,for}, caused, cause, force, forced, "
     "watching, reacting, causes, because"),
    ("traffic rules", "legal, legally, illegal, illegally, violating, violation, right of way, "
     "{has,have} priority, {allowed,permitted} to, traffic {rule,rules,law,laws}, {correct,wrong} lane", "allowed, "
     "law"),
    ("what people look like, wear or do", "man, men, woman, women, male, female, boy, boys, girl, girls, lady, gender, "
     "elderly, wearing, wear, wears, umbrella, umbrellas, hat, helmet, helmets, backpack, jacket, smiling, waving, "
     "{their,his,her} phone, conversing, directing, gesturing, {getting,get,gets,got} {on,off,into,out of} {a,the} "
     "{bus,car,vehicle,truck}",
     "age, old, young, carrying, holding, bag, phone, talking"),
    ("who or what is in a vehicle, or its condition", "passengers, occupants, cargo, fuel, battery, damaged, dirty, "
     "broken down, weigh, weighs, tires, tyres, steering wheel, seatbelt, seat belt, "
     "loading, unloading, trunk, boot, roof, ladder, towing, towed, open {my,the} door", "passenger, loaded, "
     "door, doors, window, windows, engine, weight, mass, cost, price, wheels, mounted"),
    ("judgements of what was safe or right", "should, fault, blame, safe, safely, unsafe, safety, dangerous, "
     "sensible, properly, correctly, justified, comfortable, comfort, aggressive, aggressively, reckless, careful, "
     "carefully, too {fast,slow,slowly,hard,soon,late,early,long,much}, enough, hesitate, "
     "{driving,the} test, {anything,something} wrong, do {i,we} {need,have} to, {ride,drive,driving} smooth, "
     "{braking,stop,stopping,acceleration,turn} smooth, necessary, {i,we} needed to, {stop,brake,react} in time, "
     "smooth {ride,drive,stop,turn}, erratically, erratic", "smooth, wrong, "
     "smoothly, good, bad, worry"),
    ("the ego's controls or software, or raw sensor data", "mirror, mirrors, throttle, pedal, gear, "
     "steering {angle,input}, "
     "disengage, disengagement, aeb, rss, lidar, radar, point cloud, gps, reaction time, planner, "
     "{automatic,autonomous} emergency braking, adaptive cruise, {collision,spot,departure} warning, "
     "skid, skids, skidded, knocked over", "steering"),
    ("single parking spaces, or closures", "{free,empty,available,vacant,open} {,parking} {spot,spots,bay,bays}, "
     "{free,empty,available,vacant,open} parking {space,spaces}, {place,somewhere,anywhere} {to,i could,i can} park, "
     "{lane,road,footpath,pavement,sidewalk} {,is} closed, {lane,road} closure", "closed, closure"),
    ("what would have happened otherwise", "{would,could} {,i,we,it} have, if {it,i,we,he,she,they} had", "otherwise"),
    ("the surroundings, or such weather", "snow, snowing, fog, foggy, temperature, sunny, cloudy, sunlight, windy, "
     "icy, "
     "tree, trees, building, buildings, pothole, potholes, puddle, puddles, cobblestone, bus {stop,stops,shelter}, "
     "gas station, speed {bump,bumps}, {lane,road} {marking,markings}, roundabout, tunnel, bridge, driveway, "
     "streetcar, {traffic,refuge} island, {on,in,across} the median, school zone, highway, motorway, freeway, "
     "{,on,off,exit} ramp, hard shoulder, "
     "{pickup,pick up} {,and} {dropoff,drop off}, dropoff, {main,slip,urban} {road,street}, aisle, "
     "standing water, central reservation, {road,street,surface} {wet,slippery,dry}", "shop, "
     "shops, wet, slippery, cat, cats, bird, birds, wall, fence, sun, sky"),
]  # fmt: skip
ABSENT_IN_ANY_SENSE = frozenset(phrase for _, always, _ in ABSENT for phrase in phrases(always))

# Model-written, and not reviewed by an agronomist. Every other language falls back on this file.
name: English
months: [Jan, Feb, Mar, Apr, May, Jun, Jul, Aug, Sep, Oct, Nov, Dec]

# Clauses of summaries and alerts. {diseases} is one name or several.
say:
  date: "{day} {month} {year}"
  date_and_time: "{date}, {time}"
  list: "{others} and {last}"
  found: "{diseases} found"
  possible: possible {diseases}, not confirmed
  healthy: the crop looks healthy
  was_healthy: the crop has looked healthy
  camera_failed: the camera is not working
  model_failed: the model is not working
  outbox_failed: the device cannot read its records; check its card
  only_alarms: the model does not know healthy leaves, so it cannot tell whether the crop is diseased
  no_picture_yet: no usable picture yet
  no_picture_since: no usable picture since then
  simulated: simulated
  confirmed: "{diseases} confirmed"
  spreading: "{diseases} is spreading"
  cleared: "{diseases} no longer seen"
  blind: no usable picture for a day; check the camera
  no_healthy_picture: no healthy picture yet
  view_no_leaf: the camera sees no leaves; check the camera
  view_too_far: the leaves are too small to judge; move the camera closer
  view_poor_image: the pictures are too poor to judge; check the camera
  view_changed: something has changed, and the crop can no longer be judged; go and look
  view_unsuited: the model does not suit this view
  check_changed: something has changed, and the crop can no longer be judged; go and look
  check_possible_disease: possible {diseases}, but most pictures cannot be judged; go and look
  ended_model_changed: "{diseases} no longer watched for, because the model has changed; check the crop yourself"
  ended_reset: the alert for {diseases} was ended, because the device was reset
  ended_withdrawn: the alert for {diseases} was withdrawn, because it was marked as wrong

crops:
  apple: apple
  bean: bean
  blackgram: black gram
  coffee: coffee
  potato: potato
  rice: rice
  sunflower: sunflower
  tomato: tomato

advice:
  any:
    healthy:
      name: healthy
      what: No disease that this device knows shows in the picture. It cannot see roots, other leaves or other diseases.
      confirm: Look at both sides of old and young leaves, on plants in several parts of the field.
      now:
        - This picture gives no reason to spray.
        - Walk the field every week, and again after wet weather.
      adviser: Call an adviser if plants wilt, turn yellow or stop growing, even when the pictures look healthy.
    unsure:
      name: not sure
      what: The device cannot tell whether this leaf is healthy or what is wrong with it. It may be a disease that the model does not know.
      confirm: Look at both sides of the leaf, and compare it with leaves on other plants.
      now:
        - Take another picture of one leaf, close enough to fill the frame, in daylight but out of direct sun.
        - Try two or three more leaves with clear marks.
        - Do not spray because of this picture alone.
      adviser: If the marks spread and the answer stays unsure, show an adviser.
    no_leaf:
      name: no leaf seen
      what: The picture does not look like a leaf of the crop that this device knows.
      confirm: Check that the picture shows a leaf, and that it is the right crop for this device.
      now:
        - Move closer, so that one leaf fills most of the frame.
        - Keep hands, soil and sky out of the picture as far as you can.
        - On a fixed camera, clear anything in front of the lens and aim it at the leaves again.
      adviser: If clear pictures of a damaged leaf keep getting this answer, show the plant to an adviser.
    poor_image:
      name: poor picture
      what: The picture is not clear enough to judge. It says nothing about the plant's health.
      confirm: Look at the picture. You should be able to see the veins of the leaf.
      now:
        - Wipe the lens with a soft, dry cloth.
        - Take the picture again in daylight, out of direct sun, holding the camera still.
      adviser: If every picture is poor, ask the person who set up the device to check it.
    dark:
      name: picture too dark
      what: There is too little light to judge the leaf. For a fixed camera this is normal at night.
      confirm: Look at the picture. You should be able to see the leaf's true colour.
      now:
        - Take the picture in daylight, with the light behind you. A flash or torch changes the colours.
        - Check that nothing covers the lens.
      adviser: If pictures are dark by day too, ask the person who set up the device to check it.
    overexposed:
      name: picture too bright
      what: Strong light has washed out the leaf's colours.
      confirm: Look for white or shiny patches on the leaf in the picture.
      now:
        - Shade the whole leaf with your body or a hat, and turn the flash off.
        - Point the camera away from the sun. Give a fixed camera a small hood.
      adviser: If pictures are too bright in the shade too, ask the person who set up the device to check it.
    blurred:
      name: picture blurred
      what: The picture is not sharp enough to show small spots.
      confirm: Look at the picture. The veins and the edge of the leaf should be sharp.
      now:
        - Wipe dust and drops off the lens.
        - Hold the camera and the leaf still. On a phone, tap the leaf to focus, and move back a little if it stays blurred.
        - On a fixed camera, tighten the mount and check the focus.
      adviser: If every picture is blurred, ask the person who set up the device to check it.
    too_small:
      name: picture too small
      what: The picture holds too little detail to judge.
      confirm: Check whether it is a small preview, or was cut out of a larger picture.
      now:
        - Use the original photo, not a preview or a copy from a chat.
        - Move closer instead of zooming, and choose a larger picture size in the camera's settings.
      adviser: If the fixed camera's pictures are too small, ask the person who set up the device to check it.
    too_far:
      name: leaves too far away
      what: The leaves are too small in the picture for spots on them to show.
      confirm: Look at the picture. You should be able to see the veins of a single leaf.
      now:
        - Move the camera closer, or aim it at fewer leaves.
        - On a fixed camera, check the aim again after you move it, and tighten the mount.
      adviser: If the camera cannot go closer, ask the person who set up the device about a narrower lens.
    strange_light:
      name: unusual light
      what: The picture has almost no colour or the wrong colours, as under grow lamps or in a camera's night mode. Diseases cannot be told apart in such light.
      confirm: Look at the picture. A green leaf should look green, and not grey, pink or purple.
      now:
        - Take the picture in daylight or white light, with coloured grow lamps off.
        - Turn off night mode and colour filters. For a fixed camera, night mode is normal after dark.
      adviser: If the colours are wrong in daylight too, ask the person who set up the device to check the camera.
    unfamiliar:
      name: unfamiliar leaf
      what: This may be a leaf, but it is unlike the photos that the model learnt from. It may be another crop, other surroundings, or a disease that the model does not know.
      confirm: Check that the plant is the crop that this device knows. Look at both sides of the leaf yourself.
      now:
        - Take another picture of one leaf, close enough to fill the frame, in daylight but out of direct sun.
        - Do not take this answer to mean that the plant is healthy, and do not spray because of it.
      adviser: Show a damaged plant to an adviser. If most pictures get this answer, ask the person who set up the device to train its model on photos from your field.
    only_alarms:
      name: cannot tell if it is diseased
      what: The model was never shown healthy leaves, so it names a disease even when there is none. The name is only its nearest match.
      confirm: Look at both sides of the leaf yourself. If it has no marks, ignore the name.
      now:
        - Do not spray because of this answer.
        - Walk the field every week, since this device cannot watch it for you.
      adviser: Show marked leaves to an adviser. Ask the person who set up the device to train its model again, with photos of healthy leaves too.

  bean:
    angular_leaf_spot:
      name: angular leaf spot
      what: A fungus that spots leaves and pods in warm, wet weather. It lasts in seed and in old bean plants.
      confirm: Look for grey or brown spots with straight edges, fenced in by the veins. In damp weather they have tiny dark bristles underneath.
      now:
        - Stay out of the beans while they are wet, and water the soil, not the leaves.
        - If only a few leaves are spotted, pick them and bury them away from the field. Weed to let air through.
        - After harvest, dig the remains in deep. Do not keep seed from sick plants.
        - Grow maize or another cereal here for two years, then sow clean seed of a resistant variety.
        - If it keeps spreading around flowering, ask an adviser whether an approved fungicide is worth it. Follow its label.
      adviser: Call an adviser if spots show before or during flowering, reach the pods, or make leaves fall.
    bean_rust:
      name: bean rust
      what: A fungus carried by the wind. It spreads in mild weather when dew or rain keeps the leaves wet for hours.
      confirm: Look under the leaf for small, raised, red-brown spots, often ringed with yellow. They leave rusty powder on a finger.
      now:
        - Water the soil, not the leaves, and stay out of the beans while they are wet.
        - If only a few leaves have it, pick them into a bag and bury them. Weed, and pull up self-sown beans.
        - After harvest, dig the remains in deep, and clean any stakes.
        - Grow another crop here for two years. Choose a resistant variety, and do not sow next to older beans.
        - If it spreads before the pods fill, ask an adviser whether an approved fungicide is worth it. Follow its label.
      adviser: Call an adviser if rust shows before or during flowering, or reaches many plants within a week. Close to harvest it does little harm.

  blackgram:
    anthracnose:
      name: black gram anthracnose
      what: A fungus that spots leaves, stems and pods in cool, wet weather. It lasts in seed and in the remains of the crop.
      confirm: Look for round, sunken, dark spots with a red or orange rim on leaves and pods. Badly spotted parts wither.
      now:
        - Stay out of the crop while it is wet, and water the soil, not the leaves.
        - If only a few plants have it, pull them into a bag and bury them away from the field.
        - After harvest, dig the remains in deep and keep no seed from sick plants. Grow a cereal here for two years, then sow clean seed.
        - If it keeps spreading in wet weather, ask an adviser whether an approved fungicide is worth it. Follow its label.
      adviser: Call an adviser if seedlings die, or if spots reach the stems or pods. Other leaf spots look alike.
    leaf_crinkle:
      name: black gram leaf crinkle
      what: A disease that is thought to be a virus. It is carried in seed, and insects may spread it. Sick plants cannot be cured, and fungicides do nothing.
      confirm: Look for young leaves that are larger than usual, wrinkled and leathery. Plants may be stunted and bushy, with few pods.
      now:
        - Check the field every week while the crop is young. Pull clearly sick plants into a bag and bury them.
        - Keep the field and its edges free of weeds.
        - Keep no seed from sick plants. Next time, sow certified seed, and ask which varieties resist it.
      adviser: Call an adviser before you pull up many plants or use any insecticide. Sucking insects and weedkiller can also wrinkle leaves.
    powdery_mildew:
      name: black gram powdery mildew
      what: A fungus carried by the wind. It needs no rain, and is worst from flowering onwards.
      confirm: Look for white, floury patches on top of the leaf that rub off. Later they cover the leaf, which turns yellow and falls.
      now:
        - Check plants across the field twice a week from flowering. Weed to let air through.
        - After harvest, dig the remains in deep.
        - Next time, choose a resistant variety, sow early in the season, and do not sow too thickly.
        - If it spreads before the pods fill, ask an adviser whether an approved fungicide is worth it. Follow its label.
      adviser: Call an adviser if it shows before or during flowering, or reaches the pods. Close to harvest it does less harm.
    yellow_mosaic:
      name: black gram yellow mosaic
      what: A virus carried by whiteflies. It does most harm to young plants. Sick plants cannot be cured, and fungicides do nothing.
      confirm: Look for bright yellow patches mixed with green, first on young leaves. Shake a plant and watch for tiny white insects.
      now:
        - While the crop is young and few plants have it, pull them into a bag and bury them.
        - Keep the field and its edges free of weeds. Watch for whiteflies with yellow sticky traps.
        - Next time, choose a resistant variety, sow away from older black gram and mung beans, and grow a border of maize or sorghum.
      adviser: Call an adviser at once if it shows before flowering, and before you use any insecticide. Whiteflies resist many of them.

  coffee:
    miner:
      name: coffee leaf miner
      what: The caterpillar of a tiny moth, which feeds inside the leaf. It is worst in hot, dry weather. Fungicides do nothing to it.
      confirm: Look for dry, brown blotches whose top skin peels off. Inside are dark crumbs or small, pale caterpillars.
      now:
        - Open a few blotches. If they are empty, the damage is old and needs no treatment.
        - On seedlings and young bushes, crush the caterpillars inside their blotches.
        - Mulch to keep the soil moist, and keep some shade.
        - Keep flowering plants nearby for the wasps that kill miners. Insecticides that kill those wasps can make it worse.
      adviser: Call an adviser if more than about one leaf in ten holds live caterpillars or leaves are falling, and before you use any insecticide.
    rust:
      name: coffee leaf rust
      what: A fungus spread by wind, rain and workers. It makes leaves fall, which cuts this harvest and the next.
      confirm: Look for yellow spots on top of the leaf, with orange powder under them that rubs off.
      now:
        - Check bushes across the plot, and count how many leaves in a hundred have powder. Work in sick rows last, when they are dry.
        - Weed, prune crowded branches and thin heavy shade, so that leaves dry sooner.
        - Feed the bushes well, most of all in a year with a heavy crop.
        - When you replant, ask which varieties still resist rust in your area.
        - Ask an adviser about an approved copper spray as the rains start. It protects clean leaves but does not cure sick ones. Follow its label.
      adviser: Call an adviser if more than about five leaves in a hundred have powder, if leaves are falling, or if a resistant variety has it.
    phoma:
      name: phoma leaf spot
      what: A fungus of cool, wet, windy places. It enters young leaves and shoots through small wounds.
      confirm: Look for dark brown or black patches at the edges of young leaves, which curl. Shoot tips may blacken and die back.
      now:
        - In dry weather, cut dead tips back to healthy wood and bury them. Clean the blade between bushes.
        - Shelter seedlings, and plant a windbreak on the side the cold wind comes from.
        - Avoid heavy nitrogen feeding, which makes soft shoots.
        - If it returns every cool season, ask an adviser about an approved fungicide around flowering. Follow its label.
      adviser: Call an adviser if many shoots die back, or flowers and young berries turn black. Other serious diseases look alike.
    cercospora:
      name: brown eye spot
      what: A fungus (Cercospora) that mostly attacks coffee that is underfed, short of water or in strong sun.
      confirm: Look for round, brown spots with a pale grey centre and a yellow ring, with no orange powder. Berries may have dark, sunken patches.
      now:
        - Mulch and weed, and water the soil in dry spells if you can.
        - Give seedlings and exposed bushes some shade, and space seedlings so that air gets through.
        - Feed with compost or rotted manure. A soil test shows whether nitrogen or potassium is short.
        - If it still spreads, ask an adviser about an approved copper spray. Follow its label.
      adviser: Call an adviser if berries are spotted, since coffee berry disease looks alike, or if seedlings lose their leaves.

  apple:
    scab:
      name: apple scab
      what: A fungus that spends the winter in fallen leaves, and infects young leaves and fruit in spring rain.
      confirm: Look for olive-green to black, velvety spots with soft edges. Fruit gets dark, corky patches and may crack.
      now:
        - Water under the trees, never over them.
        - Rake up fallen leaves before spring and take them away, or shred them so that they rot.
        - Prune in winter so that air gets through. Choose resistant varieties for new trees.
        - Ask an adviser about approved sulfur to protect new leaves. Neem oil is sometimes used, but does less. Follow the label.
        - Sulfur and any oil spray, neem included, scorch leaves if used within weeks of each other. Both can scorch in hot weather.
      adviser: Call an adviser if spots show around blossom or on fruit, or if leaves fall early. Sprays work only when well timed.
    rust:
      name: cedar apple rust
      what: A fungus that blows in from junipers and red cedars in wet spring weather. It does not pass from apple to apple.
      confirm: Look for bright yellow-orange spots on top of the leaf, often with a red rim. Later, tiny tubes grow under them.
      now:
        - Leave spotted leaves on the tree. Picking or spraying them does not help.
        - In late winter, cut the round brown galls off your junipers. Do not plant junipers near apples.
        - Choose resistant varieties for new trees.
        - If it is bad every year, ask an adviser about an approved fungicide around next blossom. Follow its label.
      adviser: Call an adviser if fruit is marked or leaves fall early, or if this rust is new to your area. Some countries require a report.
    frog_eye_leaf_spot:
      name: frog-eye leaf spot
      what: The leaf form of black rot, a fungus that lives in dead wood and dried-up fruit.
      confirm: Look for round spots with a tan centre and a purple rim, often below a dead twig or a shrivelled apple.
      now:
        - Take shrivelled fruit off the tree and the ground, and bury it.
        - In dry weather, best in winter, cut out dead and cankered wood and take it out of the orchard.
        - Water in drought, and avoid wounding the bark.
      adviser: Call an adviser if fruit rots, if bark on the trunk or main limbs is sunken, or if spots follow a spray, as spray burn looks alike.
    black_rot:
      name: apple black rot
      what: A fungus that spots leaves, rots fruit and kills bark. It lives in dead wood and dried-up fruit. On leaves it is called frog-eye leaf spot.
      confirm: Look for round leaf spots with a tan centre and a purple rim. Fruit gets a firm, brown rot with dark rings, and then shrivels.
      now:
        - Take rotten and shrivelled fruit off the tree and the ground, and bury it.
        - In dry weather, best in winter, cut out dead and cankered wood and take it out of the orchard.
        - Water in drought, and avoid wounding the bark and the fruit.
      adviser: Call an adviser if fruit rots, if bark on the trunk or main limbs is sunken, or if spots follow a spray, as spray burn looks alike.
    powdery_mildew:
      name: apple powdery mildew
      what: A fungus that spends the winter in buds. It spreads in warm, humid weather and needs no rain.
      confirm: Look for a white, floury coat on young leaves and shoot tips. The leaves grow narrow, stiff and curled.
      now:
        - Cut white shoots off into a bag and bury them. In winter, cut off silvery shoot tips.
        - Prune so that light and air get through, and go easy on nitrogen.
        - If it keeps spreading, ask an adviser about approved sulfur. Follow its label.
        - Sulfur and any oil spray scorch leaves if used within weeks of each other. Both can scorch in hot weather.
      adviser: Call an adviser if blossom, young trees or many shoots have it, or if fruit gets a rough, net-like skin.
    complex:
      name: mixed leaf damage
      what: The leaf has too many kinds of marks to name one cause.
      confirm: Find leaves with fresh, separate spots. Scab is dark and velvety, rust orange, mildew white, and frog-eye tan with a purple rim.
      now:
        - Take pictures of several leaves with fewer marks, and follow the advice for each disease found.
        - Clear away fallen leaves, shrivelled fruit and dead wood.
        - Do not mix sprays on a guess.
      adviser: Show an adviser fresh leaves before you spray. Call at once if shoots blacken and bend like a hook, which may be fire blight.
    multiple_diseases:
      name: more than one disease
      what: The leaf seems to have two or more diseases, often scab and rust.
      confirm: Look for different marks on one leaf. Scab is dark and velvety. Rust is bright yellow-orange.
      now:
        - Take pictures of leaves with only one kind of mark, and follow the advice for each disease found.
        - Clear away fallen leaves, and prune in winter so that air gets through.
        - Do not mix sprays on a guess.
      adviser: Show an adviser fresh leaves before you spray, and soon if fruit is marked or leaves fall early.

  tomato:
    early_blight:
      name: early blight
      what: A fungus that starts on old leaves in warm, wet weather. It lasts in the remains of tomatoes and potatoes.
      confirm: Look on the lowest leaves for dry, brown spots with rings like a target, and yellow around them.
      now:
        - When the plants are dry, take off spotted lower leaves and bury them. Leave at least two thirds of the leaves.
        - Stake the plants, mulch against rain splash, and water only the soil. Keep the plants well fed.
        - Clear the remains after harvest, and grow no tomatoes, potatoes or eggplants here for two or three years.
        - If it keeps climbing the plants, ask an adviser about an approved fungicide. Follow its label, including the wait before harvest.
      adviser: Call an adviser if spots reach the upper leaves, stems or fruit. Call the same day if patches are large and wet-looking, which may be late blight.
    late_blight:
      name: late blight
      what: A mould that can kill a field of tomatoes or potatoes within days in cool, wet weather. The wind carries it far.
      confirm: Look for large, wet-looking, grey-green or brown patches, with white fuzz underneath on damp mornings. Stems and fruit turn brown.
      now:
        - Check every tomato and potato plant today, and keep their leaves dry. Air the greenhouse, if you have one.
        - Pull badly sick plants into a bag and bury them deep. Do not compost them. Wash hands and tools afterwards.
        - Warn neighbours who grow tomatoes or potatoes, and destroy self-sown plants and heaps of waste potatoes.
        - Ask an adviser today about an approved fungicide for the clean plants. Follow its label, including the wait before harvest.
      adviser: Call an adviser the same day. Do not wait to see whether it spreads.
    bacterial_spot:
      name: tomato bacterial spot
      what: Bacteria that come in seed and seedlings, and spread by splashing water and handling in warm, wet weather. Most fungicides do nothing to them.
      confirm: Look for many small, dark, greasy-looking spots without rings, some edged with yellow. Green fruit gets raised, scabby spots.
      now:
        - Water only the soil, and do not touch the plants while they are wet. Clean hands and tools between rows.
        - Do not plant out spotted seedlings, and keep no seed from sick plants.
        - Clear the remains after harvest, and grow no tomatoes or peppers here for two years.
        - Ask an adviser whether an approved copper spray still works in your area. It does not cure sick leaves. Follow its label, including the wait before harvest.
      adviser: Call an adviser if seedlings or fruit are spotted, or if it spreads after rain. Other leaf spots look alike and need other treatment.
    leaf_mold:
      name: tomato leaf mould
      what: A fungus of damp, still air. It is found mostly in greenhouses and tunnels, and starts on the older leaves.
      confirm: Look for pale yellow patches with soft edges on top of the leaf, and olive-brown velvet under them.
      now:
        - Open vents and doors, and prune and space the plants so that air gets through. Water only the soil, in the morning.
        - Pick sick lower leaves into a bag and bury them. Leave at least two thirds of the leaves.
        - After harvest, clear the remains and clean the greenhouse and stakes. Next time, choose a resistant variety.
        - If it spreads despite the airing, ask an adviser about an approved fungicide. Follow its label, including the wait before harvest.
      adviser: Call an adviser if it reaches the upper leaves, flowers or fruit. Call the same day if patches are wet-looking with white fuzz, which may be late blight.
    septoria_leaf_spot:
      name: septoria leaf spot
      what: A fungus that rain splashes up from old tomato remains. It strips the leaves from the bottom up, but seldom spots the fruit.
      confirm: Look on the lowest leaves for many small, round spots with a grey centre and a dark rim. The centres hold tiny black dots.
      now:
        - When the plants are dry, take off spotted lower leaves and bury them. Leave at least two thirds of the leaves.
        - Stake the plants, mulch against rain splash, and water only the soil.
        - Clear the remains and nightshade weeds after harvest, and grow no tomatoes here for two years.
        - If it keeps climbing the plants, ask an adviser about an approved fungicide. Follow its label, including the wait before harvest.
      adviser: Call an adviser if spots reach the middle of the plant before the fruit ripens, or if fruit is spotted, which suggests another disease.
    spider_mites:
      name: spider mite damage
      what: Feeding by tiny mites that suck sap under the leaves. They multiply in hot, dry, dusty weather. This is not a disease.
      confirm: Look for fine, pale speckles and thin webs. Tap a leaf over white paper and watch for moving specks.
      now:
        - Keep the plants well watered. Early in the day, rinse the undersides of the leaves with water.
        - Pick the worst leaves into a bag and bury them. Work in those rows last, since mites travel on clothes.
        - Clear weeds and remains after harvest. Avoid insecticides that kill every insect, because they also kill the mites' enemies.
        - If they keep spreading, ask an adviser about predatory mites or an approved soap spray. Follow its label, since it can scorch in hot weather.
      adviser: Call an adviser if webs cover the shoot tips or leaves turn bronze and dry, and before you use any pesticide. Mites resist many of them.
    target_spot:
      name: tomato target spot
      what: A fungus of warm, wet weather. It starts on old leaves deep inside the plant, and can pit the fruit.
      confirm: Look for small, brown spots that grow faint rings and a yellow edge. Fruit gets sunken spots. Only a test tells it surely from early blight.
      now:
        - When the plants are dry, take off spotted lower leaves and bury them. Leave at least two thirds of the leaves.
        - Stake and space the plants so that air gets through. Weed, and water only the soil.
        - Clear the remains after harvest, and grow no tomatoes here for three years. Plant away from older tomatoes, cucumbers and papayas.
        - If it keeps climbing the plants, ask an adviser about an approved fungicide. Follow its label, including the wait before harvest.
      adviser: Call an adviser if fruit is spotted or leaves fall quickly. Early blight and bacterial spot look alike.
    yellow_leaf_curl_virus:
      name: tomato yellow leaf curl virus
      what: A virus carried by whiteflies. Plants that catch it young set little fruit. Sick plants cannot be cured, and fungicides do nothing.
      confirm: Look for small young leaves that curl upwards and have yellow edges, on stunted plants. Look underneath for tiny white insects.
      now:
        - If few plants have it, cover each with a bag, so that the whiteflies go with it, then pull it up and bury it.
        - Keep the field and its edges free of weeds. Watch for whiteflies with yellow sticky traps.
        - Clear the crop right after harvest. Next time, choose a resistant variety, raise seedlings under fine net, and plant away from old tomatoes.
      adviser: Call an adviser as soon as you suspect it, and before you pull up many plants or use any insecticide. Heat, weedkiller and poor feeding also curl leaves.
    mosaic_virus:
      name: tomato mosaic virus
      what: A virus that spreads on hands, tools and seed, and lasts for years in plant remains. Sick plants cannot be cured, and no spray helps.
      confirm: Look for leaves mottled light and dark green, some narrow or puckered. Fruit may ripen unevenly. Only a test can make sure.
      now:
        - Work on sick plants last, and wash hands and tools with soap afterwards. Do not handle tobacco near the plants.
        - Pull clearly sick plants, with their roots, into a bag and bury them away from the field. Do not compost them.
        - Keep no seed from this crop. Next time, sow certified seed of a resistant variety in another place, and use clean stakes.
      adviser: Call an adviser before you pull up many plants, and at once if fruit has rough, brown patches. A virus that looks alike must be reported in some countries.
    leaf_miner:
      name: tomato leaf miner
      what: The young of a small fly or moth, which feed inside the leaf. The moth, Tuta absoluta, also ruins fruit.
      confirm: Hold the leaf up to the light. Thin, winding trails are the fly's. Wide, clear blotches with dark crumbs are the moth's.
      now:
        - Pick mined leaves and holed fruit, and bury them deep or seal them in a bag in the sun.
        - Pull up nightshade weeds, and raise seedlings under insect net.
        - Watch the numbers with yellow sticky traps for flies and pheromone traps for moths.
        - Clear the remains after harvest. Avoid insecticides that kill every insect, because small wasps keep miners down.
      adviser: Call an adviser at once if you find wide blotches or pinholes in fruit, and before you use any insecticide. Miners resist many of them.
    spotted_wilt_virus:
      name: tomato spotted wilt virus
      what: A virus carried by thrips, which are tiny, slender insects. Sick plants cannot be cured, and fungicides do nothing.
      confirm: Look for bronze or purple flecks on young leaves, drooping tips and rings on fruit. Only a test can make sure.
      now:
        - Pull clearly sick plants into a bag, so that the thrips go with them, and bury them.
        - Keep the field and its edges free of weeds. Watch for thrips with blue or yellow sticky traps.
        - Next time, choose a resistant variety, raise seedlings under fine net, and plant away from old tomatoes, peppers and flowers.
      adviser: Call an adviser as soon as you suspect it, and before you pull up many plants. Other viruses look alike.
    nitrogen_deficiency:
      name: lack of nitrogen
      what: The plant is short of nitrogen. This is not a disease and does not pass between plants.
      confirm: The oldest leaves turn evenly pale, then yellow, veins included. Plants are thin and slow, with no spots.
      now:
        - Check that the soil is neither waterlogged nor dry, since either stops roots from feeding.
        - Work in compost or well-rotted manure, keeping it off the fruit.
        - If you add nitrogen fertiliser, go by a soil test or local advice. Too much gives leaves instead of fruit.
      adviser: Call an adviser if new growth is no greener two weeks after feeding, or if the roots are knotted or rotten.
    potassium_deficiency:
      name: lack of potassium
      what: The plant is short of potassium, often on sandy soil or under a heavy crop. It does not pass between plants.
      confirm: The edges of older leaves turn yellow, then brown and dry. Fruit ripens in blotches.
      now:
        - Water evenly and mulch.
        - Work in compost or well-rotted manure, keeping it off the fruit.
        - Have the soil tested before you add potash or wood ash. Too much causes a lack of magnesium, and ash harms limy soil.
      adviser: Call an adviser if more leaves scorch after feeding, or if your water or soil may be salty, which looks alike.
    magnesium_deficiency:
      name: lack of magnesium
      what: The plant is short of magnesium, often on acid or sandy soil or after too much potash. It does not pass between plants.
      confirm: Older leaves turn yellow between the veins, while the veins stay green.
      now:
        - Water evenly and add compost. A few yellow lower leaves cost little fruit.
        - Cut back on potash if you have been giving a lot.
        - Have the soil tested, and ask whether it needs magnesium sulfate, or dolomite lime if it is acid.
      adviser: Call an adviser if yellowing climbs to the young leaves or there are many whiteflies. Some viruses look alike.

  potato:
    early_blight:
      name: potato early blight
      what: A fungus that starts on old leaves, mostly on plants that are underfed or short of water. It lasts in the remains of potatoes and tomatoes.
      confirm: Look on the lowest leaves for dry, brown spots with rings like a target, often fenced in by the veins.
      now:
        - Keep the plants evenly fed and watered. Water early in the day, so that the leaves dry before night.
        - Lift the tubers when their skins are firm, and do not bruise them, since the fungus enters wounds.
        - Clear the remains after harvest, and grow no potatoes or tomatoes here for two or three years.
        - If it climbs the plants while the tubers are growing, ask an adviser about an approved fungicide. Follow its label, including the wait before harvest.
      adviser: Call an adviser if spots show before flowering or reach the upper leaves. Call the same day if patches are large and wet-looking, which may be late blight.
    late_blight:
      name: potato late blight
      what: A mould that can kill a field within days in cool, wet weather, and then rot the tubers. It comes on the wind and in seed potatoes.
      confirm: Look for dark, wet-looking patches, often with a pale green rim, and white fuzz underneath on damp mornings. Sick tubers are red-brown under the skin.
      now:
        - Check every row today, and warn neighbours who grow potatoes or tomatoes.
        - Pull the first sick plants into a bag and bury them deep. Destroy self-sown plants and heaps of waste potatoes.
        - Heap soil over the tubers. Close to harvest, cut and remove the tops, and wait two or three weeks before lifting in dry weather.
        - Store only sound, dry tubers, and keep no seed from this field. Next time, plant certified seed of a resistant variety.
        - Ask an adviser today about an approved fungicide for the clean plants. Follow its label, including the wait before harvest.
      adviser: Call an adviser the same day. Do not wait to see whether it spreads.

  sunflower:
    downy_mildew:
      name: sunflower downy mildew
      what: A mould that enters seedlings' roots in cool, waterlogged soil. It can last in the soil for up to ten years.
      confirm: Look for stunted plants whose leaves are pale along the main veins, with white down under the pale parts.
      now:
        - Pull stunted plants into a bag and bury them away from the field. Spraying does not cure them.
        - Drain wet patches, and pull up wild and self-sown sunflowers.
        - Keep no seed from this field, and leave as many years as you can before sunflowers grow here again.
        - Next time, sow certified seed of a resistant variety. Ask an adviser about treated seed.
      adviser: Call an adviser if whole patches are stunted, a resistant variety has it, or it is new to your area. Some countries require a report.
    gray_mold:
      name: grey mould
      what: A fungus that rots sunflower heads, and sometimes leaves and stems, in cool, wet weather.
      confirm: Look for soft, brown patches, most often on the back of the head, that grow a grey, dusty fur.
      now:
        - Cut rotting heads and leaves into a bag and bury them.
        - Water only the soil, and avoid wounding the plants.
        - Harvest as soon as the heads are ripe and dry the seed quickly. Keep mouldy seed out of food, feed and sowing.
        - Next time, space plants wider, go easy on nitrogen, and sow so that heads ripen in drier weather.
      adviser: Call an adviser if many heads rot, or if the mould is white with hard black lumps, which is another disease.
    leaf_scars:
      name: leaf scars
      what: Dead or scarred patches on the leaf. This names the damage, not its cause, which may be a fungus, insects, weather or a spray.
      confirm: Mark a few leaves and look again in a week. Spots that grow or reach new leaves suggest a disease. Look underneath for insects.
      now:
        - If the marks stay the same and new leaves are clean, nothing needs doing.
        - Water only the soil, weed, and stay out of the crop while it is wet.
        - Do not spray until you know the cause. After harvest, dig the remains in and grow another crop.
      adviser: Call an adviser if the marks reach the upper leaves, stems or heads, most of all before flowering ends.

  rice:
    bacterial_leaf_blight:
      name: bacterial leaf blight
      what: Bacteria that enter leaves through wounds and pores, spread by storms and flood water. Fungicides do not cure it.
      confirm: Look for yellow to straw-coloured stripes with wavy edges, running down from the tip. A freshly cut piece clouds a glass of clear water.
      now:
        - Hold back nitrogen, and stay out of the field while the leaves are wet.
        - Drain deep flood water, but not into healthy fields. Clear grassy weeds.
        - After harvest, plough in stubble and regrowth, and let the field dry.
        - Next time, sow clean seed of a resistant variety, and do not clip the seedlings' tips.
      adviser: Call an adviser if young plants wilt and die, or if it spreads before the heads come out.
    brown_spot:
      name: rice brown spot
      what: A fungus that mostly attacks rice that is underfed or short of water. It lasts in seed.
      confirm: Look for many round or oval brown spots like sesame seeds, some with a grey centre and a yellow ring.
      now:
        - Keep the field from drying out, and weed it.
        - Improve the soil with compost or rotted manure. A soil test shows whether potassium or something else is short.
        - Keep no seed from sick plants. Sow clean seed of a resistant variety, and ask about treating seed with hot water.
      adviser: Call an adviser if the top leaves or the grain are spotted, or if the spots have pointed ends, which may be blast.
    leaf_smut:
      name: rice leaf smut
      what: A fungus that shows late in the season, mostly after heavy nitrogen feeding. It seldom costs much grain.
      confirm: Look for small, slightly raised, black flecks on both sides of older leaves. The tips may turn grey and dry.
      now:
        - Add no more nitrogen than the crop needs. Spraying is rarely worth it.
        - After harvest, plough in the straw and stubble.
      adviser: Call an adviser if the top leaves dry out before the grain has filled.
    leaf_blast:
      name: rice leaf blast
      what: A fungus that spreads fast with long dews, cool nights and too much nitrogen. It can move to the necks of the heads and empty them.
      confirm: Look for spots shaped like an eye or a diamond, pointed at both ends, with a grey centre and a brown rim.
      now:
        - Hold back nitrogen while it spreads. Later, give it in small parts.
        - Keep paddy fields flooded if you can, since dry soil makes it worse.
        - After harvest, plough in the straw. Next time, sow clean seed of a resistant variety, early and not too thickly.
        - Ask an adviser whether an approved fungicide is needed as the heads come out. Follow its label.
      adviser: Call an adviser within a day or two if it is in the nursery, spreads quickly, or shows when the heads are about to come out.
    hispa:
      name: rice hispa damage
      what: Feeding by a small, spiny, blue-black beetle, whose grubs tunnel inside the leaf. Fungicides do nothing to it.
      confirm: Look for white streaks along the leaf and see-through patches near the tip, and for the beetles early in the morning.
      now:
        - Catch the beetles with a sweep net early in the morning.
        - On young plants, cut off leaf tips that hold grubs and bury them. Do not cut where there is bacterial leaf blight.
        - Clear grassy weeds and rice regrowth, and go easy on nitrogen.
        - Avoid insecticides that kill every insect, because small wasps keep hispa down.
      adviser: Call an adviser if most young plants have beetles or patches of the field turn white, and before you use any insecticide.
